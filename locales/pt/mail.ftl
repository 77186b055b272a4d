### Brazilian Portuguese, model-written.

mail-open = Abrir

mail-sign-in-subject = Seu link de acesso
mail-sign-in =
    Abra o link do workspace em que você quer entrar. Ele só pode ser usado uma vez e expira em 15 minutos.

    { $links }

    Se você não pediu isto, pode ignorar esta mensagem.

mail-switched-off-subject = Endpoint de webhook desativado: { $name }
mail-switched-off =
    Um endpoint de webhook de { $workspace } deixou de receber eventos.

    { $name }
    { $url }
    { $why }.
    { $missed ->
        [kept] Os eventos que ocorrerem enquanto ele estiver desativado ficam no histórico, e você pode recuperá-los.
       *[dropped] Os eventos que ocorrerem enquanto ele estiver desativado não são guardados para ele.
    }

    Último erro ({ $code }): { $error }
    O que fazer: { $remedy }

    Depois de corrigir, ative-o de novo e reenvie o que falhou:
    { $link }

    { $recipient ->
        [listed] Você recebe esta mensagem porque este endereço foi indicado para receber os avisos de { $workspace }.
       *[owner] Você recebe esta mensagem por ser proprietário de { $workspace }.
    }

mail-invitation-subject = Você recebeu um convite para { $workspace }
mail-invitation =
    Você recebeu um convite para participar de { $workspace }, com o papel de { $role }.

    Abra este link para aceitar e entrar. Ele só pode ser usado uma vez e expira em 7 dias.

    { $link }

    Se você não esperava este convite, pode ignorar esta mensagem.
