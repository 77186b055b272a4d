### Spanish, model-written.

## Languages and dates

language-name = Español
date-time = { $day } { month } { $year }, { $clock }
month =
    { $month ->
        [1] ene
        [2] feb
        [3] mar
        [4] abr
        [5] may
        [6] jun
        [7] jul
        [8] ago
        [9] sept
        [10] oct
        [11] nov
       *[12] dic
    }

## What went wrong with a delivery, and what to do about it

error-http_status = El endpoint respondió HTTP { $status }.
remedy-http_status =
    { $kind ->
        [refused] Comprueba que tu código usa el secreto de firma actual y que no hay un inicio de sesión ni un firewall delante.
        [missing] Comprueba la ruta de la URL y que tu servidor acepta solicitudes POST en ella.
        [busy] Tu servidor pidió menos solicitudes. Define un límite de frecuencia en este endpoint o aumenta el del servidor.
        [server] Tu servidor falló al procesar la solicitud. Revisa sus registros a esa hora.
       *[other] Tu código debe responder con un estado 2xx en cuanto acepte el evento.
    }
error-redirect = El endpoint respondió con una redirección (HTTP { $status }).
remedy-redirect = Las redirecciones nunca se siguen. Cambia la URL por la dirección final; la causa habitual es que falte «www» o la barra final.
error-timeout = El endpoint no respondió a tiempo.
remedy-timeout = Responde en cuanto guardes el evento y deja el trabajo lento para después.
error-dns = No se encontró el nombre del host.
remedy-dns = Comprueba que la URL está bien escrita y que el nombre tiene un registro A o AAAA público.
error-connect = No se pudo establecer la conexión.
remedy-connect = Comprueba que tu servidor está en marcha y que su puerto está abierto a internet.
error-tls = No se pudo establecer la conexión segura.
remedy-tls = Comprueba que el certificado no ha caducado, que incluye este host y que se envía con toda su cadena.
error-blocked_address = El host apunta a una dirección privada o reservada.
remedy-blocked_address = Todas las direcciones del host deben ser públicas. Corrige sus registros DNS o usa otra URL.
error-bad_response = La conexión se cerró sin una respuesta HTTP válida.
remedy-bad_response = Comprueba que tu código no falla y que el proxy que tenga delante admite HTTP/1.1.
error-endpoint_disabled = El endpoint se pausó o se desactivó antes de esta entrega.
remedy-endpoint_disabled = Activa el endpoint y reenvía la entrega.
error-unsubscribed = Los tipos, los canales o el filtro del endpoint ya no incluyen este evento.
remedy-unsubscribed = Reenvíalo si todavía lo necesitas.
error-retry_window_expired = Ningún intento tuvo éxito antes de que terminara el plazo de reintentos.
remedy-retry_window_expired = Corrige el problema que señalan los intentos y reenvía la entrega.
error-erased = El evento se borró antes de esta entrega.
remedy-erased = Ya no se puede enviar. En Actividad puedes ver quién lo borró.
error-skipped = Alguien omitió esta entrega.
remedy-skipped = Reenvíala si aún la quieres. Llegará fuera de orden.
error-template_too_large = La plantilla generó un cuerpo demasiado grande para este evento, así que no se envió nada.
remedy-template_too_large = Haz que la plantilla use menos datos y reenvía la entrega.

## The same, where the exact cause is known

error-name_not_found = El nombre del host no existe o no tiene dirección.
remedy-name_not_found = Comprueba que la URL está bien escrita y que el nombre tiene un registro A o AAAA público.
error-dns_timeout = Los servidores de nombres del host no respondieron.
remedy-dns_timeout = Comprueba que los servidores de nombres del dominio están en marcha y abiertos a internet.
error-dns_failure = Los servidores de nombres del host respondieron con un error.
remedy-dns_failure = Comprueba la delegación del dominio y sus registros DNSSEC.
error-connection_refused = Se rechazó la conexión.
remedy-connection_refused = Comprueba que tu servidor está en marcha y que escucha en el puerto de la URL.
error-connection_timeout = El host no respondió a la solicitud de conexión.
remedy-connection_timeout = Comprueba que ningún firewall descarta las conexiones de internet y que tu servidor no está sobrecargado.
error-connection_reset = El servidor cerró la conexión sin responder.
remedy-connection_reset = Comprueba que tu código no falla y que ningún proxy o firewall corta la conexión.
error-host_unreachable = No hay ruta hasta el host.
remedy-host_unreachable = Comprueba que sus registros DNS tienen las direcciones correctas y que una de ellas es IPv4.
error-certificate_expired = El certificado ha caducado.
remedy-certificate_expired = Renueva el certificado y haz que tu servidor cargue el nuevo.
error-certificate_not_yet_valid = El certificado todavía no es válido.
remedy-certificate_not_yet_valid = Usa un certificado cuya fecha de inicio ya haya pasado.
error-certificate_wrong_name = El certificado es de otro nombre de host.
remedy-certificate_wrong_name = Usa un certificado que incluya este host o pon en la URL un nombre que incluya.
error-certificate_untrusted = El certificado no es de una autoridad de confianza.
remedy-certificate_untrusted = Usa un certificado de una autoridad pública con toda su cadena, o añade tu propia autoridad al endpoint, en Certificados.
error-client_certificate_required = El servidor pide un certificado de cliente.
remedy-client_certificate_required = Edita el endpoint y añade un certificado y su clave en Certificados.
error-client_certificate_refused = El servidor rechazó el certificado de cliente.
remedy-client_certificate_refused = Comprueba que no haya caducado y que tu servidor confíe en la autoridad que lo emitió.
error-no_shared_cipher = El servidor no ofrece ningún cifrado compatible.
remedy-no_shared_cipher = Activa TLS 1.3, o TLS 1.2 con ECDHE y AES-GCM o ChaCha20. No se admiten los cifrados CBC.
error-tls_version_unsupported = La versión de TLS del servidor es demasiado antigua.
remedy-tls_version_unsupported = Activa TLS 1.2 o 1.3.
error-not_tls = El servidor no usa TLS en este puerto.
remedy-not_tls = Usa el puerto que atiende HTTPS, que suele ser el 443.
error-not_http = La respuesta del servidor no era HTTP.
remedy-not_http = Comprueba el puerto de la URL y que tu servidor admite HTTP/1.1.
error-token_url_blocked = La URL del token apunta a una dirección privada o reservada.
remedy-token_url_blocked = Todas las direcciones de su host deben ser públicas. Corrige sus registros DNS o usa otra URL de token.
error-token_url_unreachable = No se pudo conectar con el servidor de tokens, o no respondió a tiempo.
remedy-token_url_unreachable = Comprueba la URL del token y que su servidor esté en marcha, abierto a internet y con un certificado válido.
error-token_refused = El servidor de tokens se negó a emitir un token.
remedy-token_refused = Comprueba el ID de cliente, el secreto, los permisos y la audiencia. El cliente debe poder usar el flujo client credentials, con autenticación Basic.
error-token_server_error = El servidor de tokens falló o está limitando las solicitudes.
remedy-token_server_error = Revisa su estado y sus registros. Cada reintento lo consulta de nuevo.
error-token_unreadable = La respuesta del servidor de tokens no traía un token.
remedy-token_unreadable = La URL del token debe responder a un POST con un JSON que tenga access_token. No se siguen redirecciones.

## Why an endpoint was switched off

off-failing = Desactivado: ninguna entrega ha tenido éxito desde el { $time }
off-exhausted = Desactivado: varias entregas seguidas agotaron sus intentos, a partir del { $time }
off-gone = Desactivado: el endpoint indicó que ya no existe

## Why a request was refused

reason-other = No se pudo hacer. Recarga la página e inténtalo de nuevo.
reason-not-an-admin = Solo los propietarios y administradores del espacio de trabajo pueden hacerlo.
reason-not-an-owner = Solo un propietario puede nombrar, cambiar o quitar propietarios.
reason-last-owner = El espacio de trabajo debe tener al menos un propietario. Primero nombra a otro propietario.
reason-already-a-member = Esta persona ya es miembro.
reason-too-many-invitations = Un espacio de trabajo puede tener { $max } invitaciones pendientes como máximo. Revoca una antes.
reason-webhooks-unavailable = Los webhooks salientes no están disponibles ahora, así que no se cambió nada.
reason-secret-not-readable = El secreto solo se muestra una vez. Rótalo para obtener uno nuevo.
reason-not-found = Eso ya no existe.
reason-already-submitted = Este formulario ya se había enviado, así que no se hizo nada más. El secreto solo se muestra una vez. Si no lo guardaste, genera un secreto nuevo o vuelve a crear la clave o la invitación.
reason-endpoint-disabled = El endpoint no está activo. Actívalo primero.
reason-read-only = Puedes ver esta configuración, pero no cambiarla.
reason-turned-off = Esto no se gestiona aquí. Búscalo en la aplicación de la que vienes.
reason-stale-revision = Otra persona cambió este endpoint mientras lo editabas, así que no se guardó nada. El resto de la página lo muestra como está ahora. Guarda de nuevo para usar lo que escribiste aquí.
reason-not-pending = Esa entrega terminó mientras tanto, así que no se hizo nada.
reason-erased = Ese evento se borró, así que no se puede enviar.
reason-not-for-endpoint = Ese evento no se puede enviar a este endpoint.
reason-too-many-endpoints = Un espacio de trabajo puede tener { $max } endpoints como máximo. Elimina uno antes.
reason-unavailable = El servicio está ocupado o no disponible. Inténtalo de nuevo en un momento.
reason-too-many-requests = Este espacio de trabajo está haciendo demasiadas solicitudes a la vez. Inténtalo de nuevo en un momento.
reason-too-many-recoveries = Este endpoint ya tiene { $max } recuperaciones en curso. Espera a que termine una.
reason-too-large = Un formulario puede ocupar { $limit } como máximo, así que no se cambió nada.
reason-internal = Algo falló por nuestra parte. Inténtalo de nuevo en un momento.
reason-unknown-event-type = «{ $name }» no es un tipo de evento de este espacio de trabajo.
reason-required = Completa este campo.
reason-too-long = Usa { $max } caracteres como máximo.
reason-too-many = Indica { $max } como máximo.
reason-out-of-range = Escribe un número entero entre { $min } y { $max }.
reason-not-one-of = Elige una de las opciones disponibles.
reason-control-character = Quita las tabulaciones, los saltos de línea y otros caracteres invisibles.
reason-bad-cursor = Este enlace no lleva a una página de la lista.
reason-bad-time = Escribe una fecha y una hora.
reason-in-the-future = Elige un momento del pasado.
reason-before-since = Elige un final que no sea anterior al inicio.
reason-bad-email = Escribe una dirección de correo, como nombre@example.com.
reason-bad-url = Escribe una URL, como https://example.com/webhooks.
reason-url-not-https = La URL debe empezar por https://.
reason-url-has-credentials = Quita el usuario y la contraseña de la URL. Escríbelos en Autenticación.
reason-url-has-fragment = Quita el «#» y lo que le sigue.
reason-url-blocked = Esta dirección es privada o está reservada. Usa una pública.
reason-no-events = Elige al menos un evento.
reason-live-only = «{ $name }» nunca se envía a un endpoint de prueba.
reason-no-scopes = Elige al menos un permiso.
reason-bad-secret = Un secreto es whsec_ seguido de entre 24 y 64 bytes en base64 estándar.
reason-bad-long-secret = Un secreto es whsec_ seguido de entre 24 y { $max } bytes en base64 estándar.
reason-bad-text-secret = Un secreto tiene de 8 a 256 caracteres, sin tabulaciones ni saltos de línea.
reason-bad-header-name = «{ $name }» no es un nombre de encabezado válido. Usa letras sin acento, números y guiones.
reason-bad-header-value = El valor de «{ $name }» solo puede tener caracteres ASCII simples.
reason-header-for-other-host = Vuelve a escribir el valor de «{ $name }». Los valores guardados no se envían a otro host.
reason-missing-header-value = Escribe un valor para «{ $name }».
reason-repeated-header = «{ $name }» aparece dos veces.
reason-reserved-header = «{ $name }» se define automáticamente y no se puede reemplazar.
reason-too-many-bytes = Usa { $max } bytes como máximo.
reason-bad-channel = «{ $name }» no es un canal válido. Usa hasta 128 caracteres.
reason-not-json = Esto no es JSON válido. Mira la línea { $line }, columna { $column }.
reason-not-an-object = Escribe un objeto JSON, entre llaves.
reason-too-deep = Anida { $max } objetos como máximo.
reason-unknown-operator = «{ $name }» no es un operador.
reason-bad-operand = «{ $name }» no admite el tipo de valor que tiene aquí.
reason-bad-placeholder = El marcador de la línea { $line }, columna { $column }, es desconocido o no está cerrado.
reason-body-too-large = Para este evento, el cuerpo superaría los { $max } bytes y no se enviaría.
reason-not-texts = Escribe un objeto JSON cuyos valores sean todos textos.
reason-has-colon = El usuario no puede tener dos puntos.
reason-bad-scope = Un permiso solo puede tener caracteres ASCII simples, sin comillas.
reason-credential-for-other-host = Vuelve a escribirlo o quítalo. Lo guardado no se usa con otro host.
reason-two-authorizations = Quita el encabezado personalizado Authorization o elige Ninguna.
reason-tls-without-https = Los certificados necesitan una URL que empiece por https://.
reason-bad-certificate = Pega un certificado en PEM, con sus líneas BEGIN y END.
reason-bad-private-key = Pega una clave privada RSA, ECDSA o Ed25519 en PEM, sin contraseña.
reason-key-mismatch = Esta clave no pertenece al primer certificado de arriba.
