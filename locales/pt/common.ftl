### Brazilian Portuguese, model-written.

## Languages and dates

language-name = Português
date-time = { $day } de { month } de { $year }, { $clock }
month =
    { $month ->
        [1] jan.
        [2] fev.
        [3] mar.
        [4] abr.
        [5] mai.
        [6] jun.
        [7] jul.
        [8] ago.
        [9] set.
        [10] out.
        [11] nov.
       *[12] dez.
    }

## What went wrong with a delivery, and what to do about it

error-http_status = O endpoint respondeu HTTP { $status }.
remedy-http_status =
    { $kind ->
        [refused] Confira se o seu código usa o segredo de assinatura atual e se não há login ou firewall na frente dele.
        [missing] Confira o caminho da URL e se o seu servidor aceita requisições POST nele.
        [busy] O seu servidor pediu menos requisições. Defina um limite de taxa neste endpoint ou aumente o do servidor.
        [server] O seu servidor falhou ao tratar a requisição. Consulte os logs dele nesse horário.
       *[other] O seu código deve responder com um status 2xx assim que aceitar o evento.
    }
error-redirect = O endpoint respondeu com um redirecionamento (HTTP { $status }).
remedy-redirect = Redirecionamentos nunca são seguidos. Troque a URL pelo endereço final; a causa mais comum é a falta do “www” ou da barra no fim.
error-timeout = O endpoint não respondeu a tempo.
remedy-timeout = Responda assim que o evento for gravado e deixe o trabalho demorado para depois.
error-dns = O nome do host não foi encontrado.
remedy-dns = Confira a grafia da URL e se o nome tem um registro A ou AAAA público.
error-connect = Não foi possível estabelecer a conexão.
remedy-connect = Confira se o seu servidor está no ar e se a porta dele está aberta para a internet.
error-tls = Não foi possível estabelecer a conexão segura.
remedy-tls = Confira se o certificado não expirou, se cobre este host e se é enviado com a cadeia completa.
error-blocked_address = O host aponta para um endereço privado ou reservado.
remedy-blocked_address = Todos os endereços do host precisam ser públicos. Corrija os registros DNS ou use outra URL.
error-bad_response = A conexão foi encerrada sem uma resposta HTTP válida.
remedy-bad_response = Confira se o seu código não está travando e se o proxy na frente dele aceita HTTP/1.1.
error-endpoint_disabled = O endpoint foi pausado ou desativado antes desta entrega.
remedy-endpoint_disabled = Ative o endpoint e reenvie a entrega.
error-unsubscribed = Os tipos, os canais ou o filtro do endpoint não incluem mais este evento.
remedy-unsubscribed = Reenvie-o se ainda precisar dele.
error-retry_window_expired = Nenhuma tentativa teve sucesso antes de acabar o prazo para novas tentativas.
remedy-retry_window_expired = Corrija o problema apontado pelas tentativas e reenvie.
error-erased = O evento foi apagado antes desta entrega.
remedy-erased = Ele não pode mais ser enviado. Veja em Atividade quem o apagou.
error-skipped = Alguém pulou esta entrega.
remedy-skipped = Reenvie-a se ainda a quiser. Ela chegará fora de ordem.
error-template_too_large = O modelo gerou um corpo grande demais para este evento, então nada foi enviado.
remedy-template_too_large = Faça o modelo usar menos dados e reenvie a entrega.

## The same, where the exact cause is known

error-name_not_found = O nome do host não existe ou não tem endereço.
remedy-name_not_found = Confira a grafia da URL e se o nome tem um registro A ou AAAA público.
error-dns_timeout = Os servidores de nomes do host não responderam.
remedy-dns_timeout = Confira se os servidores de nomes do domínio estão no ar e abertos para a internet.
error-dns_failure = Os servidores de nomes do host responderam com um erro.
remedy-dns_failure = Confira a delegação do domínio e os registros DNSSEC dele.
error-connection_refused = A conexão foi recusada.
remedy-connection_refused = Confira se o seu servidor está no ar e se escuta na porta da URL.
error-connection_timeout = O host não respondeu ao pedido de conexão.
remedy-connection_timeout = Confira se nenhum firewall descarta conexões da internet e se o seu servidor não está sobrecarregado.
error-connection_reset = O servidor encerrou a conexão sem responder.
remedy-connection_reset = Confira se o seu código não está travando e se nenhum proxy ou firewall corta a conexão.
error-host_unreachable = Não há rota até o host.
remedy-host_unreachable = Confira se os registros DNS têm os endereços certos e se um deles é IPv4.
error-certificate_expired = O certificado expirou.
remedy-certificate_expired = Renove o certificado e faça o seu servidor carregar o novo.
error-certificate_not_yet_valid = O certificado ainda não é válido.
remedy-certificate_not_yet_valid = Use um certificado cuja data de início já tenha passado.
error-certificate_wrong_name = O certificado é de outro nome de host.
remedy-certificate_wrong_name = Use um certificado que cubra este host ou ponha na URL um nome que ele cubra.
error-certificate_untrusted = O certificado não é de uma autoridade confiável.
remedy-certificate_untrusted = Use um certificado de uma autoridade pública, com a cadeia completa, ou informe a sua autoridade no endpoint, em Certificados.
error-client_certificate_required = O servidor pede um certificado de cliente.
remedy-client_certificate_required = Edite o endpoint e informe um certificado e a chave dele em Certificados.
error-client_certificate_refused = O servidor recusou o certificado de cliente.
remedy-client_certificate_refused = Verifique se ele não expirou e se o seu servidor confia na autoridade que o emitiu.
error-no_shared_cipher = O servidor não oferece nenhuma cifra compatível.
remedy-no_shared_cipher = Ative o TLS 1.3, ou o TLS 1.2 com ECDHE e AES-GCM ou ChaCha20. Cifras CBC não são aceitas.
error-tls_version_unsupported = A versão de TLS do servidor é antiga demais.
remedy-tls_version_unsupported = Ative o TLS 1.2 ou 1.3.
error-not_tls = O servidor não usa TLS nesta porta.
remedy-not_tls = Use a porta que atende HTTPS, que costuma ser a 443.
error-not_http = A resposta do servidor não era HTTP.
remedy-not_http = Confira a porta da URL e se o seu servidor aceita HTTP/1.1.
error-token_url_blocked = A URL do token aponta para um endereço privado ou reservado.
remedy-token_url_blocked = Todos os endereços do host devem ser públicos. Corrija os registros DNS ou use outra URL de token.
error-token_url_unreachable = Não foi possível conectar ao servidor de tokens, ou ele não respondeu a tempo.
remedy-token_url_unreachable = Verifique a URL do token e se o servidor está no ar, aberto à internet e com um certificado válido.
error-token_refused = O servidor de tokens se recusou a emitir um token.
remedy-token_refused = Verifique o ID do cliente, o segredo, os escopos e a audiência. O cliente deve poder usar o fluxo client credentials, com autenticação Basic.
error-token_server_error = O servidor de tokens falhou ou está limitando as requisições.
remedy-token_server_error = Verifique o estado e os logs dele. Cada nova tentativa o consulta de novo.
error-token_unreadable = A resposta do servidor de tokens não trazia um token.
remedy-token_unreadable = A URL do token deve responder a um POST com um JSON que tenha access_token. Redirecionamentos não são seguidos.

## Why an endpoint was switched off

off-failing = Desativado: nenhuma entrega teve sucesso desde { $time }
off-exhausted = Desativado: várias entregas seguidas esgotaram as tentativas, a partir de { $time }
off-gone = Desativado: o endpoint informou que não existe mais

## Why a request was refused

reason-other = Não foi possível fazer isso. Recarregue a página e tente de novo.
reason-not-an-admin = Somente proprietários e administradores do workspace podem fazer isso.
reason-not-an-owner = Somente um proprietário pode nomear, alterar ou remover proprietários.
reason-last-owner = O workspace precisa ter pelo menos um proprietário. Torne outra pessoa proprietária antes.
reason-already-a-member = Esta pessoa já é membro.
reason-too-many-invitations = Um workspace pode ter no máximo { $max } convites pendentes. Revogue um antes.
reason-webhooks-unavailable = Os webhooks de saída estão indisponíveis no momento, então nada foi alterado.
reason-secret-not-readable = O segredo é exibido uma única vez. Troque-o para obter um novo.
reason-not-found = Isso não existe mais.
reason-already-submitted = Este formulário já tinha sido enviado, então nada mais foi feito. O segredo é exibido uma única vez. Se você não o guardou, gere um novo segredo ou crie a chave ou o convite de novo.
reason-endpoint-disabled = O endpoint não está ativo. Ative-o primeiro.
reason-read-only = Você pode ver estas configurações, mas não alterá-las.
reason-turned-off = Isto não é gerenciado aqui. Procure no aplicativo de onde você veio.
reason-stale-revision = Outra pessoa alterou este endpoint enquanto você editava, então nada foi salvo. O restante da página mostra como ele está agora. Salve de novo para usar o que você informou aqui.
reason-not-pending = Essa entrega terminou nesse meio-tempo, então nada foi feito.
reason-erased = Esse evento foi apagado, então não pode ser enviado.
reason-not-for-endpoint = Esse evento não pode ser enviado para este endpoint.
reason-too-many-endpoints = Um workspace pode ter no máximo { $max } endpoints. Exclua um antes.
reason-unavailable = O serviço está ocupado ou indisponível. Tente de novo em instantes.
reason-too-many-requests = Este workspace está fazendo requisições demais ao mesmo tempo. Tente de novo em instantes.
reason-too-many-recoveries = Este endpoint já tem { $max } recuperações em andamento. Espere uma terminar.
reason-too-large = Um formulário pode ter no máximo { $limit }, então nada foi alterado.
reason-internal = Algo deu errado do nosso lado. Tente de novo em instantes.
reason-unknown-event-type = “{ $name }” não é um tipo de evento deste workspace.
reason-required = Preencha este campo.
reason-too-long = Use no máximo { $max } caracteres.
reason-too-many = Informe no máximo { $max }.
reason-out-of-range = Informe um número inteiro de { $min } a { $max }.
reason-not-one-of = Escolha uma das opções oferecidas.
reason-control-character = Remova tabulações, quebras de linha e outros caracteres invisíveis.
reason-bad-cursor = Este link não leva a uma página da lista.
reason-bad-time = Informe uma data e um horário.
reason-in-the-future = Escolha um horário no passado.
reason-before-since = Escolha um fim que não seja anterior ao início.
reason-bad-email = Informe um endereço de e-mail, como nome@example.com.
reason-bad-url = Informe uma URL, como https://example.com/webhooks.
reason-url-not-https = A URL precisa começar com https://.
reason-url-has-credentials = Remova o usuário e a senha da URL. Informe-os em Autenticação.
reason-url-has-fragment = Remova o “#” e o que vem depois dele.
reason-url-blocked = Este endereço é privado ou reservado. Use um endereço público.
reason-no-events = Escolha pelo menos um evento.
reason-live-only = “{ $name }” nunca é enviado a um endpoint de teste.
reason-no-scopes = Escolha pelo menos um escopo.
reason-bad-secret = Um segredo é whsec_ seguido de 24 a 64 bytes em base64 padrão.
reason-bad-long-secret = Um segredo é whsec_ seguido de 24 a { $max } bytes em base64 padrão.
reason-bad-text-secret = Um segredo tem de 8 a 256 caracteres, sem tabulações nem quebras de linha.
reason-bad-header-name = “{ $name }” não é um nome de cabeçalho válido. Use letras sem acento, números e hifens.
reason-bad-header-value = O valor de “{ $name }” só pode ter caracteres ASCII simples.
reason-header-for-other-host = Informe de novo o valor de “{ $name }”. Os valores guardados não são enviados a outro host.
reason-missing-header-value = Informe um valor para “{ $name }”.
reason-repeated-header = “{ $name }” aparece duas vezes.
reason-reserved-header = “{ $name }” é definido automaticamente e não pode ser substituído.
reason-too-many-bytes = Use no máximo { $max } bytes.
reason-bad-channel = “{ $name }” não é um canal válido. Use até 128 caracteres.
reason-not-json = Isto não é um JSON válido. Veja a linha { $line }, coluna { $column }.
reason-not-an-object = Escreva um objeto JSON, entre chaves.
reason-too-deep = Aninhe no máximo { $max } objetos.
reason-unknown-operator = “{ $name }” não é um operador.
reason-bad-operand = “{ $name }” não aceita o tipo de valor que tem aqui.
reason-bad-placeholder = O marcador na linha { $line }, coluna { $column }, é desconhecido ou não foi fechado.
reason-body-too-large = Para este evento, o corpo passaria de { $max } bytes e não seria enviado.
reason-not-texts = Escreva um objeto JSON em que todos os valores sejam textos.
reason-has-colon = O usuário não pode ter dois-pontos.
reason-bad-scope = Um escopo só pode ter caracteres ASCII simples, sem aspas.
reason-credential-for-other-host = Informe de novo ou remova. O que está armazenado não é usado com outro host.
reason-two-authorizations = Remova o cabeçalho personalizado Authorization ou escolha Nenhuma.
reason-tls-without-https = Certificados exigem uma URL que comece com https://.
reason-bad-certificate = Cole um certificado em PEM, com as linhas BEGIN e END.
reason-bad-private-key = Cole uma chave privada RSA, ECDSA ou Ed25519 em PEM, sem senha.
reason-key-mismatch = Esta chave não pertence ao primeiro certificado acima.
