### Spanish, model-written.

## Every page

console = Consola
console-read-only = Solo lectura
console-gone = Ya no existe, o el enlace está mal escrito.
to-overview = Ir al resumen
finder = Evento, entrega, sujeto o espacio
pager = Páginas de esta lista
page-newest = Más recientes
page-older = Más antiguos
column-workspace = Espacio de trabajo
column-profile = Perfil
open-settings = Abrir su Configuración
open-in-settings = Abrir en Configuración

## Signing in

console-link-title = Entrar en la consola
console-how = Pide un enlace a quien administra Carteiro, o genera uno donde se ejecuta:

## The overview

overview-title = Resumen
overview-as-of = Estado a { $time }
verdict-good = Todo va bien
verdict-warn = Los eventos se envían, pero hay algo que revisar
verdict-bad = Los eventos no se envían como deberían
verdict-good-why =
    { $count ->
        [0] Los workers están activos y al día.
        [one] Los workers están activos y al día. Un endpoint está fallando, lo que solo retrasa sus propios eventos.
       *[other] Los workers están activos y al día. { $count } endpoints están fallando, lo que solo retrasa sus propios eventos.
    }
fault-gate = El interruptor global está apagado en el servidor que respondió. Los eventos quedan retenidos hasta que PLATFORM_WEBHOOKS_ENABLED sea 1 y WEBHOOK_SECRET_KEY esté definida.
fault-no-worker = Ningún worker ha dado señales en los últimos 30 segundos. Los eventos se conservan hasta que haya uno activo.
fault-delay = Hay trabajo listo que lleva { $age } esperando. Los workers son pocos o no pueden enviar, o un endpoint es más lento que sus eventos. El registro de los workers muestra sus propios fallos.
warning-set-aside =
    { $count ->
        [one] Se apartó una fila de la outbox, así que su evento no se ha enviado.
       *[other] Se apartaron { $count } filas de la outbox, así que sus eventos no se han enviado.
    }
warning-own-endpoint = Uno de tus propios endpoints está fallando, así que quizá no recibas avisos sobre los de tus clientes.
figure-wait = Espera más larga
figure-set-aside = Filas apartadas
age-seconds = { $count } s
age-minutes = { $count } min
age-hours = { $count } h
age-days =
    { $count ->
        [one] { $count } día
       *[other] { $count } días
    }
waits-title = Cuánto lleva esperando el trabajo
wait-none = Ninguna
wait-ready = Listo para enviarse
wait-limited = Por un límite de frecuencia o por el orden
wait-failing = En un endpoint con fallos
wait-held = Retenido por un interruptor apagado
waits-hint = Solo el primero es un retraso de Carteiro. Un reintento al que aún no le toca no cuenta.
waits-partial = Solo se revisaron los primeros { $count } endpoints y espacios con trabajo.
workers-title = Workers activos
workers-none-title = No hay ningún worker activo
workers-none = Inicia «carteiro serve» con el rol worker o all.
column-host = Host
column-version = Versión
column-serving = Endpoints atendidos
column-started = Inicio
failing-title = Endpoints con fallos
failing-lead = Aquellos cuyo último intento falló y los que se desactivaron por sus fallos.
failing-all = Ver todos
failing-from = Desde { $time }
failing-none-title = Ningún endpoint está fallando
failing-none = Un endpoint aparece aquí desde que falla un intento hasta que otro tiene éxito.

## Searching

search-title = Resultados de «{ $text }»
search-newest = Los eventos más recientes
search-lead = Un ID, un sujeto o una clave de idempotencia se encuentran en cualquier fecha. Un espacio de trabajo se encuentra por el inicio de su ID o nombre, por el correo de un miembro o por el ID de un endpoint.
search-none = Puede que sea demasiado antiguo. Además, algunos perfiles no conservan un evento que ningún endpoint iba a recibir.
search-waiting = Este evento se aceptó y está esperando en la outbox o a su lote. Si sigue ahí, hay un interruptor apagado o no hay ningún worker activo.
search-everywhere = Buscar en todos los espacios
event-deliveries = Entregas

## Workspaces

workspaces-title = Espacios de trabajo
workspaces-lead = Tus clientes, de más nuevo a más antiguo. El buscador de arriba encuentra uno por su ID o su nombre.
workspaces-all = Todos los espacios de trabajo
workspaces-none-title = Aquí no hay espacios de trabajo
workspaces-none = Tu aplicación crea uno por cliente, con PUT /v1/admin/workspaces/ID.
workspace-sending = Enviando
workspace-held = Retenido
workspace-held-why = Hay un interruptor apagado, así que los eventos de este espacio se conservan y no se envían. Es el global o su propio webhooksEnabled.
workspace-no-endpoints = Este cliente no ha registrado ninguno.
workspace-events = Los eventos más recientes
workspace-search = Buscar en sus eventos
workspace-id = ID
workspace-owners = Propietarios
workspace-notified = También avisados
workspace-retention = Retención

## Event types

types-title = Tipos de evento
types-lead = Lo que tu aplicación puede publicar y a lo que tus clientes pueden suscribirse. Un cambio se aplica al instante.
types-of = Tipos de evento de { $profile }
types-none = Un evento solo puede publicarse cuando su tipo está aquí.
types-search-hint = La búsqueda mira los nombres de los tipos de un perfil.
types-in-use = En uso
types-archived = Archivados
column-updated = Modificación
type-add = Añadir tipo
type-new-title = Nuevo tipo de evento
type-create = Crear tipo
type-restore = Guardar y restaurar
type-archived = Archivado
type-in-file = En el archivo del perfil
type-validated = Validado
type-restricted =
    { $count ->
        [0] Ningún espacio
        [one] Un espacio
       *[other] { $count } espacios
    }
type-name-hint = Por ejemplo, invoice.paid. No se puede cambiar después.
type-rules = Reglas
field-description = Descripción ({ $language })
field-example = Ejemplo
field-example-hint = Los datos que muestra el catálogo y que envía una prueba.
field-schema = JSON Schema
field-schema-hint = Opcional. El catálogo enumera sus campos.
field-validate = Validar
field-validate-hint = Se rechaza un evento cuyos datos no se ajustan al esquema.
field-deprecated-hint = Se sigue enviando, pero ya no se ofrece en Configuración.
field-restricted = Solo para algunos espacios de trabajo
field-restricted-hint = Los demás no lo ven ni lo reciben.
field-workspaces-hint = Sus ID, uno por línea.
type-archive = Archivar
type-archive-title = ¿Archivar { $name }?
type-archive-warning = A partir de ahora se rechazan los eventos de este tipo. Los pendientes se siguen entregando. Puedes restaurarlo más tarde.
done-type-saved = Se guardó el tipo.
done-type-archived = Se archivó el tipo.

## The outbox

outbox-title = Outbox
outbox-lead = Filas que escribió tu aplicación y que no se pudieron publicar. No retrasan nada más. Cuando hayas creado el espacio o el tipo que faltaba, vuelve a ponerlas en cola.
outbox-none-title = No se ha apartado ninguna fila
outbox-none = Una fila mal formada se conservaría aquí, con su motivo.
outbox-requeue-all = Reencolar las que ya son válidas
outbox-requeue-more = Seguir con las siguientes filas
outbox-requeued = Reencoladas: { $requeued }. Aún con errores: { $refused }.
outbox-row-title = Una fila apartada
outbox-row = La fila, en JSON extendido
outbox-row-not-shown = Esta fila es demasiado grande o está demasiado anidada para mostrarla aquí.
outbox-requeue = Reencolar
outbox-discard = Descartar
outbox-discard-title = ¿Descartar esta fila?
outbox-discard-warning = Su evento no se enviará nunca. No se puede deshacer.
column-reason = Motivo
done-requeued = Se publicó la fila.
done-discarded = Se descartó la fila.

## Keys

operator-keys-title = Claves
operator-keys-lead = Para tus propios programas, en todos los espacios de trabajo. Las claves del entorno del servidor también funcionan y no aparecen aquí.
operator-keys-none-title = Aquí no hay claves
operator-keys-none = Dale a cada programa la suya, solo con el acceso que necesita.
operator-key-new-title = Nueva clave de operador
operator-key-name-hint = Indica dónde se usará. Así la nombra el registro de auditoría.
operator-key-revoke-title = ¿Revocar «{ $name }»?
operator-key-revoke-warning = Se rechazará todo lo que la use a partir de ahora, y se cerrará la sesión de quien entró en la consola con ella. No se puede deshacer.
field-access = Acceso
access-read = Lectura
access-read-may = Lee todo salvo los secretos, y no cambia nada.
access-publish = Publicación
access-publish-may = Publica eventos, y nada más.
access-full = Total
access-full-may = Lo hace todo, incluso eliminar un cliente.

## The operator's own endpoints

own-title = Tus webhooks
own-lead = Entérate de cuándo falla, se recupera o se desactiva el endpoint de un cliente, sin tener que consultarlo.
own-none = Añade la URL de tu sistema de alertas o de tu aplicación, y elige sus eventos.
own-types = Lo que pueden recibir

## The audit log

audit-title = Auditoría
audit-lead = Lo que han cambiado los operadores en el último año, con una clave, aquí o en la Configuración de un cliente.
audit-in-settings = En Configuración
action-workspace-created = Creó el espacio de trabajo «{ $name }»
action-workspace-updated = Editó el espacio de trabajo «{ $name }»
action-workspace-deleted = Eliminó el espacio de trabajo { $name }
action-settings-opened = Abrió la Configuración de «{ $name }»
action-operator_key-created = Creó la clave de operador «{ $name }»
action-operator_key-revoked = Revocó la clave de operador «{ $name }»
action-console_link-created = Generó un enlace a la consola para { $name }
action-event_type-saved = Guardó el tipo { $name }
action-event_type-archived = Archivó el tipo { $name }
action-event_type-deleted = Eliminó el tipo { $name }
action-outbox_row-requeued = Reencoló la fila { $name } de la outbox
action-outbox_row-discarded = Descartó la fila { $name } de la outbox
action-link-scanned = Cambió el riesgo del enlace { $name }
action-reports-dismissed = Desestimó las denuncias del enlace { $name }

## Why a request was refused. A detail comes from a schema or a row, and is in English.

reason-malformed = Esto se rechazó: { $detail }
reason-taken = Este nombre ya está en uso, quizá por un tipo archivado.
reason-bad-event-type = Usa hasta 200 letras, dígitos y . _ - : /, como en invoice.paid.
reason-own-event-type = El propio Carteiro usa este tipo. Elige otro nombre.
reason-type-in-file = Este tipo está en el archivo del perfil, así que solo puede cambiarse allí.
reason-stale-event-type = Otra persona cambió este tipo mientras lo editabas, así que no se guardó nada. Guarda de nuevo para usar lo que escribiste aquí.
reason-bad-key = Un ID tiene de 1 a 64 letras, dígitos, _ o -.
reason-limit-reached = Se alcanzó el límite de { $max }.
