mail-open = Open

mail-sign-in-subject = Your sign-in link
mail-sign-in =
    Open the link of the workspace that you want to sign in to. It works once, within 15 minutes.

    { $links }

    If you did not ask for this, you can ignore it.

mail-switched-off-subject = Webhook endpoint switched off: { $name }
mail-switched-off =
    A webhook endpoint of { $workspace } no longer receives events.

    { $name }
    { $url }
    { $why }.
    { $missed ->
        [kept] Events that happen while it is off are kept in its log, and you can recover them.
       *[dropped] Events that happen while it is off are not kept for it.
    }

    Last error ({ $code }): { $error }
    What to do: { $remedy }

    Once you have fixed the problem, enable the endpoint again and redeliver what failed:
    { $link }

    { $recipient ->
        [listed] You get this message because this address is set to receive the notices of { $workspace }.
       *[owner] You get this message because you are an owner of { $workspace }.
    }

mail-invitation-subject = You are invited to { $workspace }
mail-invitation =
    You are invited to join { $workspace }, with the role { $role }.

    Open this link to accept and sign in. It works once, within 7 days.

    { $link }

    If you were not expecting this, you can ignore it.
