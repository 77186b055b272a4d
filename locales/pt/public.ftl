### Brazilian Portuguese, model-written.

visit-locked-title = Senha necessária
visit-locked = Digite a senha para abrir este link.
visit-password = Senha
visit-open = Abrir
visit-wrong-password = Senha incorreta.
visit-blocked-title = Este link foi bloqueado
visit-blocked = Ele foi identificado ou denunciado como perigoso.
visit-gone-title = Este link foi removido
visit-gone = Quem o criou o excluiu.
visit-unknown-title = Não há nada aqui
visit-unknown = O endereço pode estar errado ou desatualizado.
visit-limited-title = Tentativas demais
visit-limited = Aguarde um minuto e tente de novo.
visit-failed-title = Não é possível exibir esta página agora
visit-failed = Tente de novo em instantes.
visit-no-links = Ainda não há links aqui.
