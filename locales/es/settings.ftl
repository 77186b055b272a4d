### Spanish, model-written.

## Every page

page-title = { $page } · { $site }
settings = Configuración
skip = Saltar al contenido
language = Idioma
return = Volver a la aplicación
return-to-console = Volver a la consola
sign-out = Cerrar sesión
loading = Cargando…
cancel = Cancelar
close = Cerrar
copy = Copiar
copied = Copiado
copy-failed = No se copió: copia la selección
search = Buscar
page-previous = Anterior
page-next = Siguiente
column-actions = Acciones
column-created = Creación
list-refused = No se puede mostrar esta lista
list-start-again = Empezar de nuevo
list-end = No hay resultados más antiguos.
gate-closed = Los webhooks salientes no están disponibles ahora para este espacio de trabajo. Los eventos se guardan y se enviarán después. Aún puedes consultar y eliminar.
discard-secret = Lo que ves aquí no se volverá a mostrar. ¿Continuar sin guardarlo?
discard-form = Lo que escribiste en el formulario no se ha guardado. ¿Descartarlo?

## When a page cannot be shown

failed-title = No se pudo cargar esta página
try-again = Reintentar
outdated = No se pudo actualizar esta página. Reintentando…
problem-unreachable = No se pudo contactar con el servidor. Revisa tu conexión e inténtalo de nuevo.
problem-session-ended = Ya no tienes una sesión en este espacio de trabajo, así que no se hizo nada. Lo que hay en esta página se conserva hasta que salgas de ella.
not-admin-title = Solo para propietarios y administradores
not-admin = Tu rol en este espacio de trabajo no incluye la configuración de webhooks. Pide a un propietario que te haga administrador.
gone-title = Este endpoint no existe
gone = Se eliminó o pertenece a otro espacio de trabajo.
gone-next = Ver todos los endpoints
no-page-title = Esta página no existe
no-page = Puede que el enlace esté mal escrito o sea antiguo.
refused-title = Se rechazó la solicitud
refused-origin = Vino de otro sitio, así que no se cambió nada.
to-settings = Ir a Configuración

## Signing in

sign-in-title = Iniciar sesión
sign-in-lead = No hay contraseña. Entras con un enlace de un solo uso.
sign-in-no-mail = Abre la configuración de webhooks desde tu aplicación o pide un enlace de acceso a quien la administra.
sign-in-mail = Enviarme un enlace
field-email = Correo electrónico
mailed-title = Revisa tu correo
mailed = Si esa dirección pertenece a un espacio de trabajo, le estamos enviando un enlace de un solo uso, que caduca a los 15 minutos. Mientras haya tres sin usar no enviamos más: en ese caso, usa el de un correo anterior.
mailed-again = Usar otra dirección
link-title = Entrar en { $workspace }
link-lead = Iniciarás sesión como { $name }.
link-continue = Continuar
spent-title = Este enlace ya no funciona
spent = Ya se usó o ha caducado. Cada enlace es de un solo uso y caduca a los 15 minutos.
expired-title = Tu sesión ha terminado
expired = Una sesión dura 12 horas. Vuelve a iniciar sesión para continuar.
no-access-title = Ya no tienes acceso
no-access = Ya no formas parte de este espacio de trabajo, o se eliminó. Si aún lo necesitas, habla con quien lo administra.
signed-out-title = Has cerrado la sesión
signed-out = Tus endpoints siguen recibiendo eventos.

## The list of endpoints

endpoints-title = Webhooks
endpoints-lead = Recibe una solicitud HTTPS firmada cada vez que ocurra algo en este espacio de trabajo.
endpoints-list = Endpoints
endpoint-add = Añadir endpoint
endpoints-search = Buscar nombre o URL
endpoints-none-title = Aún no hay endpoints
endpoints-none = Añade la URL de tu servidor, elige sus eventos y envíale una prueba.
endpoints-no-match-title = Ningún endpoint coincide
endpoints-no-match = La búsqueda localiza ese texto en los nombres y las URL, sin distinguir mayúsculas ni acentos.
endpoints-show-all = Mostrar todos los endpoints
column-endpoint = Endpoint
column-state = Estado
column-events = Eventos
column-success = Éxito, 24 h
state-enabled = Activo
state-failing = Con fallos
state-paused = En pausa
state-off = Desactivado
environment-badge = Entorno de prueba
events-all = Todos los eventos
events-count =
    { $count ->
        [one] { $count } evento
       *[other] { $count } eventos
    }
rate = { $rate } %
rate-none = Sin intentos

## Creating and editing

form-new-title = Nuevo endpoint
form-edit-title = Editar endpoint
form-create = Crear endpoint
form-save = Guardar cambios
form-advanced = Límites y encabezados
form-selection = Canales y filtro
form-template = Plantilla, para Slack y otros
form-ordering = Orden
form-auth = Autenticación
form-tls = Certificados
field-name = Nombre
field-url = URL del endpoint
field-url-hint = Una dirección HTTPS pública que acepte solicitudes POST.
field-url-http-hint = Una dirección que acepte solicitudes POST. Usa HTTPS siempre que puedas.
field-url-egress-hint = { $hint } Las solicitudes vienen de { $addresses }.
field-environment = Entorno
field-environment-hint = No se puede cambiar después.
environment-live = Producción
environment-test = Prueba
environment-live-gets = Eventos de tus datos reales.
environment-test-gets = Eventos de tus datos de prueba.
field-events = Eventos
field-events-hint = Elige lo que recibe este endpoint.
field-events-optional = Si no marcas ninguno, recibirás todos los tipos, incluidos los futuros.
event-batched = { $description } Se envía por lotes.
event-dropped = Este tipo ya no se publica.
event-deprecated = Obsoleto. { $description }
event-wildcard = Todos estos, incluidos los futuros.
event-wildcard-but-batched = Todos estos, incluidos los futuros, salvo los que se envían por lotes.
type-count =
    { $count ->
        [one] { $count } tipo
       *[other] { $count } tipos
    }
types-other = Otros
types-search = Buscar tipos de evento
types-none-found = Ningún tipo coincide con esa búsqueda
field-timeout = Segundos para responder
field-timeout-hint = Hasta { $max }. Déjalo en blanco para usar { $usual }.
field-concurrency = Solicitudes simultáneas
field-concurrency-hint = De 1 a { $max }. Se usan menos mientras el endpoint falla.
field-rate-limit = Solicitudes por segundo
field-rate-limit-hint = Déjalo en blanco para no limitar.
field-headers = Encabezados personalizados
field-headers-hint = Se envían con cada solicitud. Los valores se guardan cifrados y no se vuelven a mostrar.
field-headers-stored-hint = Deja un valor en blanco para conservarlo. Borra un nombre para quitar su encabezado.
header-name = Nombre
header-value = Valor
header-kept = Sin cambios
header-name-label = Nombre del encabezado { $number }
header-value-label = Valor del encabezado { $number }
field-secret = Tu propio secreto de firma
field-secret-hint = Déjalo en blanco para generar uno.
field-secret-text-hint = De 8 a 256 caracteres cualesquiera, como el secreto que ya usas. Déjalo en blanco para generar uno.
field-uid = ID personalizado
field-metadata = Metadatos
field-metadata-hint = Un objeto JSON de textos, para tu propio uso. Nunca se envía.
field-channels = Canales
field-channels-hint = Hasta 10, separados por comas. Solo se envían los eventos de uno de ellos. Déjalo en blanco para todos.
field-filter = Filtro de los datos
field-filter-hint = Solo se envían los eventos cuyos datos coinciden con este JSON. Operadores: $eq, $neq, $gt, $gte, $lt, $lte, $in, $nin, $startsWith, $endsWith, $exist, $and, $or, $not.
preview-events = Los eventos más recientes, con estos ajustes
preview-no-events = No hay eventos recientes de estos tipos con los que probar.
preview-sent = Se enviaría
preview-other-channel = Otro canal
preview-filtered = Descartado por el filtro
field-template = Cuerpo que se envía
field-template-hint = JSON, con {"{{type}}"}, {"{{id}}"}, {"{{timestamp}}"} o una ruta como {"{{data.total}}"} dentro de sus cadenas. Déjalo en blanco para el cuerpo habitual.
template-start-from = Empezar con
template-replace = ¿Reemplazar la plantilla actual?
preview-body = Vista previa, con un evento reciente o un ejemplo
field-ordering = Orden de envío
field-ordering-hint = Un cambio se aplica a los eventos nuevos. Estos no esperan a las entregas que ya están pendientes.
ordering-none = Cualquier orden
ordering-none-means = El más rápido. Un fallo no retiene nada.
ordering-subject = En orden para cada sujeto
ordering-subject-means = Los eventos sobre lo mismo, como una factura, van de uno en uno. Un fallo retiene solo esos.
ordering-strict = Todos en orden
ordering-strict-means = Todos los eventos van de uno en uno. Un fallo retiene todos los siguientes.
field-auth = Autenticación
field-auth-hint = Toda solicitud va firmada de todos modos. Las credenciales se guardan cifradas y no se vuelven a mostrar.
auth-none = Ninguna
auth-basic = Basic
auth-oauth2 = OAuth2
field-username = Usuario
field-password = Contraseña
field-token-url = URL del token
field-token-url-hint = Se le pide un token con el flujo client credentials.
field-client-id = ID de cliente
field-client-secret = Secreto de cliente
field-token-scopes-hint = Opcionales, separados por espacios.
field-audience = Audiencia
field-audience-hint = Solo si tu proveedor la pide.
field-certificate = Certificado de cliente
field-certificate-hint = Para TLS mutuo. Los certificados intermedios, si los hay, van después.
field-private-key = Su clave privada
field-private-key-hint = Se guarda cifrada y no se vuelve a mostrar.
field-ca = Tu propia autoridad
field-ca-hint = Solo si el certificado de tu servidor no es de una autoridad pública. Vale únicamente para este endpoint.
certificate-stored = El que está guardado es válido hasta { $time }.
certificate-remove = Quitar el certificado y su clave
ca-remove = Quitar la autoridad
done-saved = Se guardaron los cambios.

## Secrets

secret-created-title = Endpoint creado. Guarda su secreto de firma
secret-rotated-title = Secreto rotado. Guarda el nuevo
secret-revealed-title = Secreto de firma
secret-key-title = Clave creada. Guárdala ahora
secret-once = Solo se muestra esta vez. Haz una copia en un lugar seguro antes de continuar.
secret-readable = Tu servidor lo usa para verificar cada entrega. Puedes volver a verlo en la página del endpoint.
secret-saved = Ya guardé el secreto
secret-key-saved = Ya guardé la clave
secret-hide = Ocultar
reveal = Mostrar
rotate = Rotar
rotate-title = ¿Rotar el secreto de firma?
rotate-warning = El secreto anterior deja de firmar de inmediato. Las entregas que tu servidor rechace mientras tanto se reintentan.
rotate-overlap = El secreto anterior sigue firmando junto al nuevo durante { $overlap }. Otra rotación en ese plazo lo retira.
rotate-single-signature = El encabezado { $header } es la excepción: solo admite una firma y usa el nuevo secreto de inmediato.
rotate-confirm = Rotar secreto

## One endpoint

endpoint-title = Endpoint
endpoints-all = Todos los endpoints
send-test = Enviar prueba
test-type = Tipo del evento de prueba
edit = Editar
pause = Pausar
enable = Activar
delete = Eliminar
delete-title = ¿Eliminar «{ $name }»?
delete-warning = No recibirá más eventos, y se borrarán su secreto y su registro de entregas. No se puede deshacer.
delete-confirm = Eliminar endpoint
done-paused = Se pausó el endpoint.
done-enabled = El endpoint vuelve a estar activo.
done-deleted = Se eliminó el endpoint.
done-test = Se puso en cola un evento de prueba. Su resultado aparece abajo, en el registro.
done-redelivery = El evento volvió a la cola. Su resultado aparece abajo, en el registro.
done-retry = La entrega se adelantó a ahora. Su resultado aparece abajo, en el registro.
done-skipped = La entrega se omitió. Aún puedes reenviarla desde el registro.
paused = Este endpoint está en pausa. Las entregas pendientes se cancelan y los eventos nuevos no se guardan para él. Actívalo para enviar una prueba o reenviar.
paused-recording = Este endpoint está en pausa. Sus entregas se registran como canceladas y podrás recuperarlas cuando lo actives.
failing-since = Las entregas fallan desde el { $time }
failing-next = Cada entrega se reintenta durante { $span }, aproximadamente. Cuando lo corrijas, envía una prueba para confirmarlo.
failing-no-retry = Una entrega que falla no se reintenta. Cuando lo corrijas, recupera los eventos perdidos.
off-next = Los eventos nuevos se están descartando y no se podrán recuperar. Cuando lo corrijas, activa el endpoint. Después podrás reenviar lo que falló antes de la desactivación.
off-next-recording = Los eventos nuevos no se están enviando, pero se guardan en el registro. Cuando lo corrijas, activa el endpoint y recupéralos.
summary-title = Detalles
summary-pace = Límites
summary-secret = Secreto de firma
summary-template = Generado por una plantilla
summary-egress = Origen de las solicitudes
valid-until = Validez: hasta { $time }
certificate-expires = El certificado de cliente caduca el { $time }. Edita el endpoint para reemplazarlo antes.
certificate-expired = El certificado de cliente caducó el { $time }. Edita el endpoint para reemplazarlo.
ca-expires = Un certificado de tu autoridad caduca el { $time }. Edita el endpoint para reemplazarlo antes.
ca-expired = Un certificado de tu autoridad caducó el { $time }. Edita el endpoint para reemplazarlo.
blocking-title = Reteniendo eventos posteriores
blocking-lead = Los eventos posteriores esperan hasta que estas entregas se completen, agoten sus intentos o se omitan.
blocking-lead-many = { blocking-lead } Puede haber más. Para reintentarlas todas, recupera los eventos perdidos.
column-waiting = En espera
column-next = Próximo intento
waiting = { $count }
waiting-many = { $count } o más
delivery-skip = Omitir
pace =
    { $count ->
        [one] Una solicitud a la vez
       *[other] Hasta { $count } solicitudes simultáneas
    }
pace-limited = { pace }, { $rate } por segundo
pace-timeout = { $pace }; { $seconds } s para responder
chart-title = Últimas 24 horas
chart-rate = de los intentos tuvieron éxito
chart-succeeded = { $count } con éxito
chart-failed = { $count } con fallo
chart-label = Intentos por hora: en total, { $succeeded } con éxito y { $failed } con fallo
chart-hour = Desde el { $time }: { $succeeded } con éxito, { $failed } con fallo
chart-start = Hace 24 horas
chart-end = Ahora

## The delivery log

log-title = Registro de entregas
log-read-at =
    { $days ->
        [one] Último día, al { $time }
       *[other] Últimos { $days } días, al { $time }
    }
log-held = Las entregas más recientes se ocultan para que estas filas no se muevan. Actualiza para verlas.
log-opened = Entrega abierta
refresh = Actualizar
redeliver = Reenviar
retry-now = Reintentar ahora
filters = Filtros
filter = Filtrar
filter-any-status = Cualquier estado
filter-type = Tipo de evento
filter-any-type = Cualquier tipo
filter-start = Desde ({ $zone })
filter-end = Hasta ({ $zone })
filter-unresolved = Ocultar resueltas
log-search = Cualquier ID, sujeto o texto
log-search-events = Buscar en todos los eventos
event-id = ID del evento
column-event = Evento
column-status = Estado
column-result = Resultado
column-attempts = Intentos
status-pending = Pendiente
status-succeeded = Entregada
status-failed = Fallida
status-cancelled = Cancelada
trigger-test = Prueba
trigger-redelivery = Reenvío
trigger-recovery = Recuperación
delivery-resolved = Resuelta
result-http_status = No aceptada
result-redirect = Redirección
result-timeout = Tiempo agotado
result-dns = Host no encontrado
result-connect = Sin conexión
result-tls = Error de TLS
result-blocked_address = Dirección bloqueada
result-bad_response = Respuesta no válida
result-endpoint_disabled = Endpoint inactivo
result-unsubscribed = Ya no se desea
result-retry_window_expired = Reintentos agotados
result-erased = Evento borrado
result-skipped = Omitida
result-template_too_large = Cuerpo demasiado grande
log-none-title = Aún no hay entregas
log-none = Envía una prueba para ver una entrega de principio a fin.
log-no-match-title = Ninguna entrega coincide
log-no-match =
    { $days ->
        [one] Nada del último día coincide con estos filtros.
       *[other] Nada de los últimos { $days } días coincide con estos filtros.
    }
log-no-match-yet = Hasta ahora solo se ha buscado en una parte de este largo registro.
log-search-further = Buscar más atrás
log-show-all = Mostrar todas las entregas
log-delivery-gone = Esa entrega ya no está en el registro.
delivery-accepted = El endpoint aceptó esta entrega.
delivery-resolved-by-later = Una entrega posterior de este evento tuvo éxito, así que no falta nada.
delivery-withdrawn = Su recuperación se canceló antes de esta entrega.
delivery-event = Ver este evento en todos los endpoints
delivery-body = Cuerpo de la solicitud
delivery-id = ID de la entrega
attempts-title =
    { $count ->
        [0] Ningún intento
        [one] { $count } intento
       *[other] { $count } intentos
    }
attempt = Intento { $number }: { $outcome }
attempt-accepted = Aceptado con HTTP { $status }.
attempt-next = Próximo intento: { $time }
attempt-due = Se está enviando ahora, o en cuanto salgan las que van delante.
attempt-in-order = Se enviará en su turno, después de los eventos que deben ir antes.
attempt-held = Retenida hasta que los webhooks vuelvan a estar disponibles.
milliseconds = { $count } ms
response-title = Respuesta
response-empty = La respuesta no tenía cuerpo.
response-untyped = Sin tipo de contenido
response-truncated = Solo se guardó el principio.
curl-title = Envíala por tu cuenta
curl-copy = Copiar como curl
curl-signed = El comando se firmó al cargar esta página, y la mayoría de los servidores lo acepta durante cinco minutos. Añade los encabezados personalizados y las credenciales, si los hay.
curl-unsigned = El comando no lleva firmas ni encabezados personalizados.

## Recovery

recover = Recuperar eventos perdidos
recover-title = ¿Reenviar lo que este endpoint no recibió?
recover-lead = Cada evento cuyas entregas fallaron o se cancelaron se envía una vez más, y las entregas pendientes se intentan ahora. Se omiten las pruebas y los tipos que este endpoint ya no recibe.
field-since = Eventos desde ({ $zone })
field-since-hint = Solo se pueden recuperar los eventos del registro. Los que ocurrieron con el endpoint inactivo no están en él.
field-since-recording = Incluye los eventos que ocurrieron con el endpoint inactivo.
field-since-unrouted = Los eventos que ocurrieron con el endpoint inactivo solo se envían si marcas la casilla de abajo.
field-until = Hasta ({ $zone })
field-until-hint = Deja el final en blanco para llegar hasta ahora.
recover-all = También los que se entregaron
recover-all-hint = Para cuando tu servidor ha perdido datos. También envía los eventos guardados que nunca se enviaron a este endpoint.
recover-types = Solo algunos tipos
recover-types-hint = No marques ninguno para enviar todos los tipos que recibe este endpoint.
recover-count = Contar los eventos
recover-counted =
    { $count ->
        [0] No hay nada que enviar
        [one] Se enviará { $count } evento
       *[other] Se enviarán { $count } eventos
    }
recover-counted-partly = Son demasiados para contarlos todos. Se enviarán al menos { $count }
recover-change = Cambiar
plan-since = Desde
plan-until = Hasta
plan-sends = Envía
include-failed = Solo los eventos que no llegaron
include-all = Todos los eventos, incluidos los ya entregados
recover-confirm = Iniciar recuperación
recovery-title = Recuperación de eventos desde el { $time }
recovery-running = En curso.
recovery-sending = Aún se está enviando.
recovery-completed = Terminada.
recovery-cancelled = Detenida. Se canceló, o el endpoint se pausó o se desactivó.
recovery-cancel = Cancelar recuperación
recovery-redelivered =
    { $count ->
        [0] Ningún evento volvió a la cola.
        [one] { $count } evento volvió a la cola.
       *[other] { $count } eventos volvieron a la cola.
    }
recovery-hastened =
    { $count ->
        [one] Se adelantó { $count } entrega pendiente.
       *[other] Se adelantaron { $count } entregas pendientes.
    }
recovery-gone = Esa recuperación ya no está registrada.

## The catalog

catalog-title = Catálogo de eventos
catalog-lead = Todos los tipos de evento que puede recibir un endpoint, con el cuerpo en el que llegan.
catalog-batched = Por lotes
catalog-live-only = Solo en producción
catalog-at-creation = Solo al crear el espacio de trabajo
catalog-example = Ejemplo de { $name }
catalog-deprecated = Obsoleto
catalog-required = Obligatorio
catalog-empty-title = Aún no hay tipos de evento
catalog-empty = Aparecerán aquí a medida que se añadan.
catalog-search-hint = La búsqueda mira el nombre y la descripción de cada tipo.
catalog-show-all = Mostrar todos los tipos
schema-fields = Campos de { $name }
schema-field = Campo
schema-type = Tipo
schema-description = Descripción
schema-show = Mostrar el JSON Schema
schema-show-rest = Mostrar el JSON Schema, que tiene más campos
schema-of = Esquema de { $name }
verify-title = Verifica cada entrega
verify-lead = Comprueba el encabezado { $header } con el cuerpo sin procesar antes de confiar en una solicitud. Un evento puede llegar dos veces, así que recuerda los ID que ya procesaste.
verify-standard = Las entregas también llevan los encabezados de Standard Webhooks, así que sus bibliotecas las verifican con el mismo secreto.
verify-libraries = Standard Webhooks también tiene bibliotecas para muchos otros lenguajes.

## API keys

keys-title = Claves de API
keys-lead = Gestiona los webhooks desde tu propio código. Una clave funciona mientras quien la creó sea propietario o administrador.
keys-list = Claves
keys-none-title = Aún no hay claves de API
keys-none = Solo necesitas una para llamar a la API REST.
key-add = Añadir clave
key-new-title = Nueva clave de API
key-create = Crear clave
key-name-hint = Opcional. Indica dónde se usará.
field-scopes = Permisos
scope-webhooks-read = Consultar los endpoints y sus registros de entregas.
scope-webhooks-write = Crear, cambiar y eliminar endpoints, y solicitar entregas.
scope-webhooks-manage = Consultar y cambiar todo lo relativo a los webhooks.
scope-members-write = Consultar, invitar, cambiar y quitar miembros. Quien la tenga puede invitar a un administrador, que puede hacerlo todo.
scope-links-read = Consultar los enlaces y lo que los acompaña: etiquetas, campañas, códigos QR, dominios y páginas de bio.
scope-links-write = Crear, cambiar, importar y eliminar enlaces y lo que los acompaña.
scope-contacts-write = Consultar, crear, identificar y combinar contactos, y registrar sus inicios de sesión.
column-key = Clave
column-creator = Creada por
key-unnamed = Clave sin nombre
key-not-working = Inactiva
key-expired = Caducada
key-expiry = Caduca
key-expiry-after =
    { $days ->
        [0] Nunca
        [1] En un día
       *[other] En { $days } días
    }
key-orphaned = Ya no es propietario ni administrador
key-revoke = Revocar
key-revoke-title = ¿Revocar la clave que termina en { $hint }?
key-revoke-warning = Se rechazará todo lo que la use a partir de ahora. No se puede deshacer.
key-revoke-confirm = Revocar clave
done-key-revoked = Se revocó la clave.

## Members

members-title = Miembros
members-lead = Las personas que pueden entrar en este espacio de trabajo. Los propietarios y administradores gestionan sus webhooks.
member-you = Tú
member-invited = Invitación pendiente
column-joined = Miembro desde
column-expires = Caduca
field-role = Rol
role-member = Miembro
role-admin = Administrador
role-owner = Propietario
role-member-may = Ve quién participa, pero no la configuración de webhooks.
role-admin-may = Gestiona los webhooks, las claves de API, los miembros y otros administradores.
role-owner-may = También gestiona a los propietarios y recibe un correo cuando se desactiva un endpoint.
role-change = Cambiar rol
role-change-title = Cambiar el rol de { $email }
role-demote-admin = Si eliges Miembro, las claves de API que creó dejan de funcionar y se eliminan las invitaciones pendientes que hizo.
role-demote-owner = { role-demote-admin } Si eliges Administrador, solo se eliminan sus invitaciones a propietarios.
done-role-changed = Se guardó el rol.
member-remove = Quitar
member-remove-title = ¿Quitar a { $email }?
member-remove-warning = Su sesión se cierra al instante. Las claves de API y las invitaciones pendientes que creó dejan de funcionar.
member-remove-confirm = Quitar miembro
done-member-removed = Se quitó al miembro.
leave = Abandonar
leave-title = ¿Abandonar { $workspace }?
leave-warning = Tu sesión se cierra y necesitarás una invitación nueva para volver. Las claves de API y las invitaciones pendientes que creaste dejan de funcionar.
leave-confirm = Abandonar el espacio de trabajo
left-title = Has abandonado el espacio de trabajo
done-left = Para volver, pide una invitación a un propietario o administrador.

## Invitations

invite = Invitar a alguien
invite-title = Nueva invitación
invite-language = Idioma de la invitación
invite-confirm = Crear invitación
invited-title = Invitación creada
invited-mailed = Le estamos enviando este enlace por correo, y también puedes pasárselo tú. Es de un solo uso, caduca a los 7 días y no se volverá a mostrar.
invited-not-mailed = No se envía ningún correo, así que pásale tú este enlace. Es de un solo uso, caduca a los 7 días y no se volverá a mostrar.
invited-done = Listo
invitations-title = Invitaciones pendientes
invitation-revoke = Revocar
done-invitation-revoked = Se revocó la invitación.
invitation-title = Unirse a { $workspace }
invitation-lead = Iniciarás sesión como { $email }, con el rol de { $role }.
invitation-accept = Aceptar invitación
invitation-spent = La invitación ya se aceptó, se revocó o se sustituyó, o han pasado sus 7 días. Si aún no eres miembro, pide una nueva.

## The event log

events-title = Eventos
events-lead =
    { $days ->
        [one] Busca un evento del último día y mira qué pasó con él en cada endpoint.
       *[other] Busca un evento de los últimos { $days } días y mira qué pasó con él en cada endpoint.
    }
events-list = Registro de eventos
events-none-title = Aún no hay eventos
events-none = Aparecen aquí a medida que ocurren.
events-unrouted = Un evento que ningún endpoint iba a recibir no se guarda.
events-no-match-title = Ningún evento coincide
events-show-all = Mostrar todos los eventos
events-search-further = Buscar más atrás
events-back = Volver a los eventos
column-subject = Sujeto
column-outcome = Qué pasó
event-gone-title = Este evento no está en el registro
event-gone = Puede que sea demasiado antiguo o que pertenezca a otro espacio de trabajo.
event-no-endpoints-title = No se envió a ningún endpoint
event-no-endpoints = Ninguno de los endpoints actuales de este espacio de trabajo debía recibirlo.
event-skipped = No enviado
skipped-created_later = El endpoint se creó después de este evento.
skipped-other_environment = El endpoint es del otro entorno.
skipped-not_subscribed = El endpoint no recibía este tipo de evento.
skipped-endpoint_disabled = El endpoint estaba en pausa o desactivado.
skipped-other_channel = El evento no estaba en ninguno de los canales del endpoint.
skipped-filtered = Los datos del evento no coincidían con el filtro del endpoint.
skipped-changed = El endpoint ha cambiado desde entonces.
event-send = Enviar a este endpoint
done-event-queued = El evento está en la cola. Su resultado aparece abajo.

## Erasure

erase = Borrar
erase-subject = Borrar un sujeto
erase-subject-title = ¿Borrar todos los eventos de un sujeto?
erase-subject-hint = El ID que la lista muestra como Sujeto, como el de un cliente. Debe coincidir exactamente.
erase-event-title = ¿Borrar este evento?
erase-what = Qué borrar
erase-only-this = Solo este evento
erase-all-about = Todos los eventos sobre { $subject }
erase-warning = Se eliminan los cuerpos y las respuestas guardadas, y se cancelan las entregas pendientes. Las filas siguen en los registros. No se puede deshacer.
erase-batch = Un lote se borra entero, así que sus demás elementos también se borran, aunque aún no se hayan entregado.
erase-confirm = Borrar definitivamente
done-erased = Los datos se borraron.
done-erasing = Los datos se están borrando en segundo plano.
done-nothing-erased = No se borró ningún evento: ninguno coincide, o los que coinciden ya estaban borrados.
event-erased = Borrado
event-erased-body = El cuerpo de este evento se borró, al igual que sus respuestas.

## Activity

activity-title = Actividad
activity-lead = Quién cambió qué en este espacio de trabajo durante el último año.
activity-list = Cambios
activity-none-title = Aún no hay actividad
activity-none = Aquí aparecen los cambios, los reenvíos y los borrados.
activity-fields = Cambió: { $fields }
activity-since = Eventos desde el { $time }
activity-until = Hasta el { $time }
column-change = Cambio
column-actor = Por
column-when = Cuándo
actor-member = Miembro
actor-guest = Entró desde la aplicación
actor-key = Clave de API
actor-operator = El operador del servicio
actor-system = Automático
action-endpoint-created = Creó el endpoint «{ $name }»
action-endpoint-updated = Editó el endpoint «{ $name }»
action-endpoint-paused = Pausó el endpoint «{ $name }»
action-endpoint-enabled = Activó el endpoint «{ $name }»
action-endpoint-disabled = Desactivó el endpoint «{ $name }» por sus fallos
action-endpoint-deleted = Eliminó el endpoint «{ $name }»
action-secret-rotated = Rotó el secreto de «{ $name }»
action-delivery-retried = Reintentó una entrega a «{ $name }»
action-delivery-skipped = Omitió una entrega a «{ $name }»
action-event-redelivered = Envió un evento a «{ $name }»
action-recovery-started = Inició una recuperación para «{ $name }»
action-recovery-cancelled = Canceló una recuperación para «{ $name }»
action-event-erased = Borró un evento
action-response-erased = Borró una respuesta de { $name }
action-subject-erased = Borró los eventos de un sujeto
action-retention-set =
    { $days ->
        [one] Fijó la retención en { $days } día
       *[other] Fijó la retención en { $days } días
    }
action-retention-changed = Restableció la retención predeterminada
action-key-created = Creó la clave de API «{ $name }»
action-key-revoked = Revocó la clave de API «{ $name }»
action-member-added = Añadió a { $name }, con el rol { $role }
action-member-updated = Dio a { $name } el rol { $role }
action-member-removed = Quitó a { $name }
action-invitation-created = Invitó a { $name }, con el rol { $role }
action-invitation-revoked = Revocó la invitación de { $name }
