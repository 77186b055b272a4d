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

report-title = Denunciar um link
report-lead = Avise sobre um link que leva a phishing, malware, spam ou outro abuso.
report-link = Link curto
report-choose = Escolha um link
report-reason = O que há de errado com ele?
report-send = Enviar denúncia
report-unknown = Não há um link curto nesse endereço. Cole o link que você recebeu, e não a página à qual ele levou.
report-limited = Recebemos denúncias demais da sua rede. Aguarde um minuto e envie esta de novo.
report-failed = Não foi possível salvar a sua denúncia. Envie de novo em instantes.
report-sent-title = Denúncia recebida
report-sent = Agradecemos o aviso. Um link é bloqueado quando várias pessoas o denunciam.
