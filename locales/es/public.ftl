### Spanish, model-written.

visit-locked-title = Se necesita una contraseña
visit-locked = Escribe la contraseña para abrir este enlace.
visit-password = Contraseña
visit-open = Abrir
visit-wrong-password = La contraseña no es correcta.
visit-blocked-title = Este enlace está bloqueado
visit-blocked = Se detectó o se denunció como peligroso.
visit-gone-title = Este enlace se eliminó
visit-gone = Quien lo creó lo ha eliminado.
visit-unknown-title = Aquí no hay nada
visit-unknown = Puede que la dirección esté mal escrita o ya no sea válida.
visit-limited-title = Demasiados intentos
visit-limited = Espera un minuto e inténtalo de nuevo.
visit-failed-title = Ahora no se puede mostrar esta página
visit-failed = Inténtalo de nuevo en un momento.
visit-no-links = Aún no hay enlaces aquí.

report-title = Denunciar un enlace
report-lead = Avísanos de un enlace que lleve a phishing, malware, spam u otro abuso.
report-link = Enlace corto
report-choose = Elige un enlace
report-reason = ¿Qué problema tiene?
report-send = Enviar denuncia
report-unknown = No hay ningún enlace corto en esa dirección. Pega el enlace que recibiste, no la página a la que te llevó.
report-limited = Han llegado demasiadas denuncias desde tu red. Espera un minuto y vuelve a enviar esta.
report-failed = No se pudo guardar tu denuncia. Vuelve a enviarla en un momento.
report-sent-title = Denuncia recibida
report-sent = Gracias. Un enlace se bloquea cuando varias personas lo denuncian.
