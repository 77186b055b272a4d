### Spanish, model-written.

mail-open = Abrir

mail-sign-in-subject = Tu enlace de acceso
mail-sign-in =
    Abre el enlace del espacio de trabajo en el que quieres entrar. Es de un solo uso y caduca a los 15 minutos.

    { $links }

    Si no lo pediste, puedes ignorar este mensaje.

mail-switched-off-subject = Endpoint de webhook desactivado: { $name }
mail-switched-off =
    Un endpoint de webhook de { $workspace } ha dejado de recibir eventos.

    { $name }
    { $url }
    { $why }.
    { $missed ->
        [kept] Los eventos que ocurran mientras esté desactivado quedan en su registro y puedes recuperarlos.
       *[dropped] Los eventos que ocurran mientras esté desactivado no se guardan para él.
    }

    Último error ({ $code }): { $error }
    Qué hacer: { $remedy }

    Cuando lo corrijas, actívalo de nuevo y reenvía lo que falló:
    { $link }

    { $recipient ->
        [listed] Recibes este mensaje porque esta dirección se indicó para recibir los avisos de { $workspace }.
       *[owner] Recibes este mensaje porque eres propietario de { $workspace }.
    }

mail-invitation-subject = Tienes una invitación a { $workspace }
mail-invitation =
    Tienes una invitación para unirte a { $workspace }, con el rol de { $role }.

    Abre este enlace para aceptarla e iniciar sesión. Es de un solo uso y caduca a los 7 días.

    { $link }

    Si no la esperabas, puedes ignorar este mensaje.
