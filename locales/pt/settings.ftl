### Brazilian Portuguese, model-written.

## Every page

page-title = { $page } · { $site }
settings = Configurações
skip = Pular para o conteúdo
language = Idioma
return = Voltar ao aplicativo
return-to-console = Voltar ao console
sign-out = Sair
loading = Carregando…
cancel = Cancelar
close = Fechar
copy = Copiar
copied = Copiado
copy-failed = Não copiado: copie a seleção
search = Buscar
page-previous = Anterior
page-next = Próxima
column-actions = Ações
column-created = Criação
list-refused = Não é possível exibir esta lista
list-start-again = Recomeçar
list-end = Não há resultados mais antigos.
gate-closed = Os webhooks de saída estão indisponíveis para este workspace no momento. Os eventos ficam guardados e serão enviados depois. Você ainda pode consultar e excluir.
discard-secret = O que está na tela não será exibido de novo. Continuar sem guardar?
discard-form = O que você preencheu no formulário não foi salvo. Descartar?

## When a page cannot be shown

failed-title = Não foi possível carregar esta página
try-again = Tentar de novo
outdated = Não foi possível atualizar esta página. Tentando de novo…
problem-unreachable = Não foi possível acessar o servidor. Verifique a sua conexão e tente de novo.
problem-session-ended = Você não tem mais uma sessão neste workspace, então nada foi feito. O que está nesta página continua aqui até você sair dela.
not-admin-title = Área de proprietários e administradores
not-admin = O seu papel neste workspace não inclui as configurações de webhooks. Peça a um proprietário para tornar você administrador.
gone-title = Este endpoint não existe
gone = Ele foi excluído ou pertence a outro workspace.
gone-next = Ver todos os endpoints
no-page-title = Esta página não existe
no-page = O link pode estar incorreto ou desatualizado.
refused-title = A solicitação foi recusada
refused-origin = Ela veio de outro site, então nada foi alterado.
to-settings = Ir para Configurações

## Signing in

sign-in-title = Entrar
sign-in-lead = Não há senha. Você entra com um link que funciona uma única vez.
sign-in-no-mail = Abra as configurações de webhooks pelo seu aplicativo ou peça um link de acesso a quem o administra.
sign-in-mail = Enviar um link por e-mail
field-email = Endereço de e-mail
mailed-title = Confira o seu e-mail
mailed = Se esse endereço pertencer a um workspace, estamos enviando um link de uso único, que expira em 15 minutos. Enquanto houver três links sem uso, não enviamos outro: nesse caso, use o de um e-mail anterior.
mailed-again = Usar outro endereço
link-title = Entrar em { $workspace }
link-lead = Você vai entrar como { $name }.
link-continue = Continuar
spent-title = Este link não funciona mais
spent = Ele já foi usado ou expirou. Cada link só pode ser usado uma vez e expira em 15 minutos.
expired-title = A sua sessão terminou
expired = Uma sessão dura 12 horas. Entre de novo para continuar.
no-access-title = Você não tem mais acesso
no-access = Você não faz mais parte deste workspace, ou ele foi excluído. Se ainda precisar dele, fale com quem o administra.
signed-out-title = Você saiu
signed-out = Os seus endpoints continuam recebendo eventos.

## The list of endpoints

endpoints-title = Webhooks
endpoints-lead = Receba uma requisição HTTPS assinada sempre que algo acontecer neste workspace.
endpoints-list = Endpoints
endpoint-add = Adicionar endpoint
endpoints-search = Buscar por nome ou URL
endpoints-none-title = Nenhum endpoint ainda
endpoints-none = Adicione a URL do seu servidor, escolha os eventos e envie um teste.
endpoints-no-match-title = Nenhum endpoint encontrado
endpoints-no-match = A busca procura esse texto nos nomes e nas URLs, sem diferenciar maiúsculas nem acentos.
endpoints-show-all = Mostrar todos os endpoints
column-endpoint = Endpoint
column-state = Estado
column-events = Eventos
column-success = Sucesso, 24 h
state-enabled = Ativo
state-failing = Com falhas
state-paused = Pausado
state-off = Desativado
environment-badge = Ambiente de teste
events-all = Todos os eventos
events-count =
    { $count ->
        [one] { $count } evento
       *[other] { $count } eventos
    }
rate = { $rate }%
rate-none = Sem tentativas

## Creating and editing

form-new-title = Novo endpoint
form-edit-title = Editar endpoint
form-create = Criar endpoint
form-save = Salvar alterações
form-advanced = Limites e cabeçalhos
form-selection = Canais e filtro
form-template = Modelo, para Slack e outros
form-ordering = Ordenação
form-auth = Autenticação
form-tls = Certificados
field-name = Nome
field-url = URL do endpoint
field-url-hint = Um endereço HTTPS público que aceite requisições POST.
field-url-http-hint = Um endereço que aceite requisições POST. Use HTTPS sempre que puder.
field-url-egress-hint = { $hint } As requisições vêm de { $addresses }.
field-environment = Ambiente
field-environment-hint = Não pode ser alterado depois.
environment-live = Produção
environment-test = Teste
environment-live-gets = Eventos dos seus dados reais.
environment-test-gets = Eventos dos seus dados de teste.
field-events = Eventos
field-events-hint = Escolha o que este endpoint recebe.
field-events-optional = Se você não marcar nenhum, receberá todos os tipos, inclusive os futuros.
event-batched = { $description } Enviado em lotes.
event-dropped = Este tipo não é mais publicado.
event-deprecated = Obsoleto. { $description }
event-wildcard = Todos estes, inclusive os futuros.
event-wildcard-but-batched = Todos estes, inclusive os futuros, exceto os enviados em lotes.
type-count =
    { $count ->
        [one] { $count } tipo
       *[other] { $count } tipos
    }
types-other = Outros
types-search = Buscar tipos de evento
types-none-found = Nenhum tipo corresponde a essa busca
field-timeout = Segundos para responder
field-timeout-hint = Até { $max }. Deixe em branco para usar { $usual }.
field-concurrency = Requisições simultâneas
field-concurrency-hint = De 1 a { $max }. O número diminui enquanto o endpoint falha.
field-rate-limit = Requisições por segundo
field-rate-limit-hint = Deixe em branco para não limitar.
field-headers = Cabeçalhos personalizados
field-headers-hint = Enviados em todas as requisições. Os valores são criptografados e nunca mais exibidos.
field-headers-stored-hint = Deixe um valor em branco para mantê-lo. Apague o nome para remover o cabeçalho.
header-name = Nome
header-value = Valor
header-kept = Sem alteração
header-name-label = Nome do cabeçalho { $number }
header-value-label = Valor do cabeçalho { $number }
field-secret = Seu próprio segredo de assinatura
field-secret-hint = Deixe em branco para gerar um automaticamente.
field-secret-text-hint = De 8 a 256 caracteres quaisquer, como o segredo que você já usa. Deixe em branco para gerar um.
field-uid = ID personalizado
field-metadata = Metadados
field-metadata-hint = Um objeto JSON de textos, para seu próprio uso. Nunca é enviado.
field-channels = Canais
field-channels-hint = Até 10, separados por vírgulas. Só são enviados os eventos de um deles. Deixe em branco para todos.
field-filter = Filtro nos dados
field-filter-hint = Só são enviados os eventos cujos dados correspondem a este JSON. Operadores: $eq, $neq, $gt, $gte, $lt, $lte, $in, $nin, $startsWith, $endsWith, $exist, $and, $or, $not.
preview-events = Os eventos mais recentes, com estas configurações
preview-no-events = Não há eventos recentes destes tipos para testar.
preview-sent = Seria enviado
preview-other-channel = Outro canal
preview-filtered = Barrado pelo filtro
field-template = Corpo a enviar
field-template-hint = JSON, com {"{{type}}"}, {"{{id}}"}, {"{{timestamp}}"} ou um caminho como {"{{data.total}}"} dentro das strings. Deixe em branco para o corpo padrão.
template-start-from = Começar com
template-replace = Substituir o modelo atual?
preview-body = Prévia, com um evento recente ou um exemplo
field-ordering = Ordem
field-ordering-hint = Uma alteração vale para novos eventos. Eles não esperam pelas entregas que já estão pendentes.
ordering-none = Qualquer ordem
ordering-none-means = A mais rápida. Uma falha não retém nada.
ordering-subject = Em ordem para cada assunto
ordering-subject-means = Os eventos sobre a mesma coisa, como uma fatura, vão um de cada vez. Uma falha retém só esses.
ordering-strict = Todos em ordem
ordering-strict-means = Todos os eventos vão um de cada vez. Uma falha retém todos os seguintes.
field-auth = Autenticação
field-auth-hint = Toda requisição já é assinada. As credenciais são criptografadas e nunca mais exibidas.
auth-none = Nenhuma
auth-basic = Basic
auth-oauth2 = OAuth2
field-username = Usuário
field-password = Senha
field-token-url = URL do token
field-token-url-hint = O token é pedido a ela pelo fluxo client credentials.
field-client-id = ID do cliente
field-client-secret = Segredo do cliente
field-token-scopes-hint = Opcionais, separados por espaços.
field-audience = Audiência
field-audience-hint = Só se o seu provedor pedir.
field-certificate = Certificado de cliente
field-certificate-hint = Para TLS mútuo. Os certificados intermediários, se houver, vêm depois dele.
field-private-key = Chave privada dele
field-private-key-hint = Ela é criptografada e nunca mais exibida.
field-ca = Sua própria autoridade
field-ca-hint = Só se o certificado do seu servidor não for de uma autoridade pública. Vale apenas para este endpoint.
certificate-stored = O que está armazenado vale até { $time }.
certificate-remove = Remover o certificado e a chave
ca-remove = Remover a autoridade
done-saved = As alterações foram salvas.

## Secrets

secret-created-title = Endpoint criado. Guarde o segredo de assinatura
secret-rotated-title = Segredo trocado. Guarde o novo
secret-revealed-title = Segredo de assinatura
secret-key-title = Chave criada. Guarde-a agora
secret-once = Este valor não será exibido de novo. Copie-o para um lugar seguro antes de continuar.
secret-readable = O seu servidor o usa para verificar cada entrega. Você pode revelá-lo de novo na página do endpoint.
secret-saved = Já guardei o segredo
secret-key-saved = Já guardei a chave
secret-hide = Ocultar
reveal = Revelar
rotate = Trocar
rotate-title = Trocar o segredo de assinatura?
rotate-warning = O segredo antigo deixa de assinar imediatamente. As entregas que o seu servidor recusar nesse intervalo serão tentadas de novo.
rotate-overlap = O segredo antigo continua assinando junto com o novo por { $overlap }. Uma nova rotação nesse período o encerra.
rotate-single-signature = O cabeçalho { $header } é a exceção: nele cabe uma só assinatura, e ele passa a usar o novo segredo imediatamente.
rotate-confirm = Trocar segredo

## One endpoint

endpoint-title = Endpoint
endpoints-all = Todos os endpoints
send-test = Enviar teste
test-type = Tipo do evento de teste
edit = Editar
pause = Pausar
enable = Ativar
delete = Excluir
delete-title = Excluir “{ $name }”?
delete-warning = Ele não receberá mais eventos, e o segredo e o histórico de entregas serão removidos. Não é possível desfazer.
delete-confirm = Excluir endpoint
done-paused = O endpoint foi pausado.
done-enabled = O endpoint está ativo de novo.
done-deleted = O endpoint foi excluído.
done-test = Um evento de teste entrou na fila. O resultado aparece no histórico abaixo.
done-redelivery = O evento voltou para a fila. O resultado aparece no histórico abaixo.
done-retry = A entrega foi antecipada para agora. O resultado aparece no histórico abaixo.
done-skipped = A entrega foi pulada. Você ainda pode reenviá-la pelo histórico.
paused = Este endpoint está pausado. As entregas pendentes são canceladas e os novos eventos não são guardados para ele. Ative-o para enviar um teste ou reenviar.
paused-recording = Este endpoint está pausado. As entregas são registradas como canceladas, e você pode recuperá-las depois de ativá-lo.
failing-since = As entregas estão falhando desde { $time }
failing-next = Cada entrega é tentada de novo por cerca de { $span }. Depois de corrigir, envie um teste para confirmar.
failing-no-retry = Uma entrega que falha não é tentada de novo. Depois de corrigir, recupere os eventos perdidos.
off-next = Os novos eventos estão sendo descartados e não poderão ser recuperados. Depois de corrigir, ative o endpoint. Você poderá então reenviar o que falhou antes da desativação.
off-next-recording = Os novos eventos não estão sendo enviados, mas ficam no histórico. Depois de corrigir, ative o endpoint e recupere-os.
summary-title = Detalhes
summary-pace = Limites
summary-secret = Segredo de assinatura
summary-template = Gerado por um modelo
summary-egress = Origem das requisições
valid-until = Validade: { $time }
certificate-expires = O certificado de cliente expira em { $time }. Edite o endpoint para substituí-lo antes disso.
certificate-expired = O certificado de cliente expirou em { $time }. Edite o endpoint para substituí-lo.
ca-expires = Um certificado da sua autoridade expira em { $time }. Edite o endpoint para substituí-lo antes disso.
ca-expired = Um certificado da sua autoridade expirou em { $time }. Edite o endpoint para substituí-lo.
blocking-title = Retendo eventos seguintes
blocking-lead = Os eventos seguintes esperam até que estas entregas deem certo, esgotem as tentativas ou sejam puladas.
blocking-lead-many = { blocking-lead } Pode haver mais. Para tentar todas, recupere os eventos perdidos.
column-waiting = Em espera
column-next = Próxima tentativa
waiting = { $count }
waiting-many = { $count } ou mais
delivery-skip = Pular
pace =
    { $count ->
        [one] Uma requisição por vez
       *[other] Até { $count } requisições simultâneas
    }
pace-limited = { pace }, { $rate } por segundo
pace-timeout = { $pace }; { $seconds } s para responder
chart-title = Últimas 24 horas
chart-rate = das tentativas tiveram sucesso
chart-succeeded = { $count } com sucesso
chart-failed = { $count } com falha
chart-label = Tentativas por hora: no total, { $succeeded } com sucesso e { $failed } com falha
chart-hour = A partir de { $time }: { $succeeded } com sucesso, { $failed } com falha
chart-start = Há 24 horas
chart-end = Agora

## The delivery log

log-title = Histórico de entregas
log-read-at =
    { $days ->
        [one] Último dia. Atualizado em { $time }
       *[other] Últimos { $days } dias. Atualizado em { $time }
    }
log-held = As entregas mais recentes ficam ocultas, para que estas linhas não se movam. Atualize para vê-las.
log-opened = Entrega aberta
refresh = Atualizar
redeliver = Reenviar
retry-now = Tentar agora
filters = Filtros
filter = Filtrar
filter-any-status = Todos os status
filter-type = Tipo de evento
filter-any-type = Todos os tipos
filter-start = De ({ $zone })
filter-end = Até ({ $zone })
filter-unresolved = Ocultar resolvidas
log-search = Qualquer ID, assunto ou texto
log-search-events = Buscar em todos os eventos
event-id = ID do evento
column-event = Evento
column-status = Status
column-result = Resultado
column-attempts = Tentativas
status-pending = Pendente
status-succeeded = Entregue
status-failed = Falhou
status-cancelled = Cancelada
trigger-test = Teste
trigger-redelivery = Reenvio
trigger-recovery = Recuperação
delivery-resolved = Resolvida
result-http_status = Não aceita
result-redirect = Redirecionamento
result-timeout = Tempo esgotado
result-dns = Host não encontrado
result-connect = Sem conexão
result-tls = Erro de TLS
result-blocked_address = Endereço bloqueado
result-bad_response = Resposta inválida
result-endpoint_disabled = Endpoint inativo
result-unsubscribed = Não mais desejado
result-retry_window_expired = Tentativas encerradas
result-erased = Evento apagado
result-skipped = Pulada
result-template_too_large = Corpo grande demais
log-none-title = Nenhuma entrega ainda
log-none = Envie um teste para ver uma entrega do começo ao fim.
log-no-match-title = Nenhuma entrega encontrada
log-no-match =
    { $days ->
        [one] Nada no último dia corresponde a estes filtros.
       *[other] Nada nos últimos { $days } dias corresponde a estes filtros.
    }
log-no-match-yet = Só uma parte deste longo histórico foi pesquisada até agora.
log-search-further = Buscar mais antigas
log-show-all = Mostrar todas as entregas
log-delivery-gone = Essa entrega não está mais no histórico.
delivery-accepted = O endpoint aceitou esta entrega.
delivery-resolved-by-later = Uma entrega posterior deste evento deu certo, então não falta nada.
delivery-withdrawn = A recuperação foi cancelada antes desta entrega.
delivery-event = Ver este evento em todos os endpoints
delivery-body = Corpo da requisição
delivery-id = ID da entrega
attempts-title =
    { $count ->
        [0] Nenhuma tentativa
        [one] { $count } tentativa
       *[other] { $count } tentativas
    }
attempt = Tentativa { $number }: { $outcome }
attempt-accepted = Aceita com HTTP { $status }.
attempt-next = Próxima tentativa: { $time }
attempt-due = Em envio agora, ou assim que saírem as que estão à frente.
attempt-in-order = Será enviada na vez dela, depois dos eventos que devem vir antes.
attempt-held = Retida até os webhooks voltarem a ficar disponíveis.
milliseconds = { $count } ms
response-title = Resposta
response-empty = A resposta não tinha corpo.
response-untyped = Sem tipo de conteúdo
response-truncated = Só o começo foi guardado.
curl-title = Envie você mesmo
curl-copy = Copiar como curl
curl-signed = O comando foi assinado quando esta página carregou, e a maioria dos servidores aceita isso por cinco minutos. Acrescente os cabeçalhos personalizados e as credenciais, se houver.
curl-unsigned = O comando não tem assinaturas nem cabeçalhos personalizados.

## Recovery

recover = Recuperar eventos perdidos
recover-title = Reenviar o que este endpoint perdeu?
recover-lead = Cada evento cujas entregas falharam ou foram canceladas é enviado mais uma vez, e as entregas pendentes são tentadas agora. Ficam de fora os testes e os tipos que este endpoint não recebe mais.
field-since = Eventos desde ({ $zone })
field-since-hint = Só é possível recuperar eventos que estão no histórico. Os que ocorreram com o endpoint inativo não estão nele.
field-since-recording = Inclui os eventos que ocorreram com o endpoint inativo.
field-since-unrouted = Os eventos que ocorreram com o endpoint inativo só são enviados se você marcar a opção abaixo.
field-until = Até ({ $zone })
field-until-hint = Deixe o fim em branco para ir até agora.
recover-all = Também os que foram entregues
recover-all-hint = Para quando o seu servidor perdeu dados. Também envia os eventos guardados que nunca foram enviados a este endpoint.
recover-types = Só alguns tipos
recover-types-hint = Não marque nenhum para enviar todos os tipos que este endpoint recebe.
recover-count = Contar os eventos
recover-counted =
    { $count ->
        [0] Não há nada para enviar
        [one] Será enviado { $count } evento
       *[other] Serão enviados { $count } eventos
    }
recover-counted-partly = São muitos para contar todos. Serão enviados pelo menos { $count }
recover-change = Alterar
plan-since = De
plan-until = Até
plan-sends = Envia
include-failed = Só os eventos que não chegaram
include-all = Todos os eventos, inclusive os já entregues
recover-confirm = Iniciar recuperação
recovery-title = Recuperação dos eventos desde { $time }
recovery-running = Em andamento.
recovery-sending = Ainda enviando.
recovery-completed = Concluída.
recovery-cancelled = Interrompida. Ela foi cancelada, ou o endpoint foi pausado ou desativado.
recovery-cancel = Cancelar recuperação
recovery-redelivered =
    { $count ->
        [0] Nenhum evento voltou para a fila.
        [one] { $count } evento voltou para a fila.
       *[other] { $count } eventos voltaram para a fila.
    }
recovery-hastened =
    { $count ->
        [one] { $count } entrega pendente foi antecipada.
       *[other] { $count } entregas pendentes foram antecipadas.
    }
recovery-gone = Essa recuperação não está mais registrada.

## The catalog

catalog-title = Catálogo de eventos
catalog-lead = Todos os tipos de evento que um endpoint pode receber, com o corpo em que chegam.
catalog-batched = Em lotes
catalog-live-only = Só em produção
catalog-at-creation = Só na criação do workspace
catalog-example = Exemplo de { $name }
catalog-deprecated = Obsoleto
catalog-required = Obrigatório
catalog-empty-title = Ainda não há tipos de evento
catalog-empty = Eles aparecerão aqui à medida que forem adicionados.
catalog-search-hint = A busca procura no nome e na descrição de cada tipo.
catalog-show-all = Mostrar todos os tipos
schema-fields = Campos de { $name }
schema-field = Campo
schema-type = Tipo
schema-description = Descrição
schema-show = Mostrar o JSON Schema
schema-show-rest = Mostrar o JSON Schema, que tem mais campos
schema-of = Esquema de { $name }
verify-title = Verifique cada entrega
verify-lead = Confira o cabeçalho { $header } com o corpo bruto antes de confiar em uma requisição. Um evento pode chegar duas vezes, então guarde os IDs que já tratou.
verify-standard = As entregas também trazem os cabeçalhos do Standard Webhooks, então as bibliotecas dele as verificam com o mesmo segredo.
verify-libraries = O Standard Webhooks também tem bibliotecas para muitas outras linguagens.

## API keys

keys-title = Chaves de API
keys-lead = Gerencie webhooks pelo seu próprio código. Uma chave funciona enquanto quem a criou for proprietário ou administrador.
keys-list = Chaves
keys-none-title = Nenhuma chave de API ainda
keys-none = Você só precisa de uma para chamar a API REST.
key-add = Adicionar chave
key-new-title = Nova chave de API
key-create = Criar chave
key-name-hint = Opcional. Diga onde ela será usada.
field-scopes = Escopos
scope-webhooks-read = Consultar endpoints e seus históricos de entregas.
scope-webhooks-write = Criar, alterar e excluir endpoints e solicitar entregas.
scope-webhooks-manage = Consultar e alterar tudo sobre webhooks.
scope-members-write = Consultar, convidar, alterar e remover membros. Quem a tiver pode convidar um administrador, que pode fazer tudo.
scope-links-read = Consultar links e o que os acompanha: tags, campanhas, QR codes, domínios e páginas de bio.
scope-links-write = Criar, alterar, importar e excluir links e o que os acompanha.
scope-contacts-write = Consultar, criar, identificar e mesclar contatos e registrar seus logins.
column-key = Chave
column-creator = Criada por
key-unnamed = Chave sem nome
key-not-working = Inativa
key-expired = Expirada
key-expiry = Expira
key-expiry-after =
    { $days ->
        [0] Nunca
        [1] Em um dia
       *[other] Em { $days } dias
    }
key-orphaned = Não é mais proprietário nem administrador
key-revoke = Revogar
key-revoke-title = Revogar a chave terminada em { $hint }?
key-revoke-warning = As requisições feitas com ela passarão a ser recusadas. Não é possível desfazer.
key-revoke-confirm = Revogar chave
done-key-revoked = A chave foi revogada.

## Members

members-title = Membros
members-lead = As pessoas que podem entrar neste workspace. Proprietários e administradores gerenciam os webhooks.
member-you = Você
member-invited = Convite pendente
column-joined = Membro desde
column-expires = Expira em
field-role = Papel
role-member = Membro
role-admin = Administrador
role-owner = Proprietário
role-member-may = Vê quem participa, mas não as configurações de webhooks.
role-admin-may = Gerencia webhooks, chaves de API, membros e outros administradores.
role-owner-may = Também gerencia proprietários e recebe um e-mail quando um endpoint é desativado.
role-change = Alterar papel
role-change-title = Alterar o papel de { $email }
role-demote-admin = Se você escolher Membro, as chaves de API que essa pessoa criou deixam de funcionar, e os convites pendentes que ela fez são excluídos.
role-demote-owner = { role-demote-admin } Se escolher Administrador, só os convites dela para proprietários são excluídos.
done-role-changed = O papel foi salvo.
member-remove = Remover
member-remove-title = Remover { $email }?
member-remove-warning = A sessão dessa pessoa é encerrada na hora. As chaves de API e os convites pendentes que ela criou deixam de funcionar.
member-remove-confirm = Remover membro
done-member-removed = O membro foi removido.
leave = Deixar o workspace
leave-title = Deixar { $workspace }?
leave-warning = Sua sessão é encerrada, e você precisará de um novo convite para voltar. As chaves de API e os convites pendentes que você criou deixam de funcionar.
leave-confirm = Sair do workspace
left-title = Você deixou o workspace
done-left = Para voltar, peça um convite a um proprietário ou administrador.

## Invitations

invite = Convidar alguém
invite-title = Novo convite
invite-language = Idioma do convite
invite-confirm = Criar convite
invited-title = Convite criado
invited-mailed = Estamos enviando este link por e-mail, e você também pode repassá-lo. Ele só pode ser usado uma vez, expira em 7 dias e não será exibido de novo.
invited-not-mailed = Nenhum e-mail é enviado, então repasse este link à pessoa. Ele só pode ser usado uma vez, expira em 7 dias e não será exibido de novo.
invited-done = Concluir
invitations-title = Convites pendentes
invitation-revoke = Revogar
done-invitation-revoked = O convite foi revogado.
invitation-title = Participar de { $workspace }
invitation-lead = Você vai entrar como { $email }, com o papel de { $role }.
invitation-accept = Aceitar convite
invitation-spent = O convite já foi aceito, revogado ou substituído, ou seus 7 dias passaram. Se você ainda não é membro, peça um novo.

## The event log

events-title = Eventos
events-lead =
    { $days ->
        [one] Encontre um evento do último dia e veja o que aconteceu com ele em cada endpoint.
       *[other] Encontre um evento dos últimos { $days } dias e veja o que aconteceu com ele em cada endpoint.
    }
events-list = Histórico de eventos
events-none-title = Nenhum evento ainda
events-none = Eles aparecem aqui à medida que acontecem.
events-unrouted = Um evento que nenhum endpoint receberia não é guardado.
events-no-match-title = Nenhum evento encontrado
events-show-all = Mostrar todos os eventos
events-search-further = Buscar mais antigos
events-back = Voltar aos eventos
column-subject = Assunto
column-outcome = O que aconteceu
event-gone-title = Este evento não está no histórico
event-gone = Ele pode ser antigo demais ou pertencer a outro workspace.
event-no-endpoints-title = Ele não foi enviado a nenhum endpoint
event-no-endpoints = Nenhum dos endpoints atuais deste workspace deveria recebê-lo.
event-skipped = Não enviado
skipped-created_later = O endpoint foi criado depois deste evento.
skipped-other_environment = O endpoint é do outro ambiente.
skipped-not_subscribed = O endpoint não recebia este tipo de evento.
skipped-endpoint_disabled = O endpoint estava pausado ou desativado.
skipped-other_channel = O evento não estava em nenhum dos canais do endpoint.
skipped-filtered = Os dados do evento não correspondiam ao filtro do endpoint.
skipped-changed = O endpoint foi alterado desde então.
event-send = Enviar a este endpoint
done-event-queued = O evento entrou na fila. O resultado aparece abaixo.

## Erasure

erase = Apagar
erase-subject = Apagar um assunto
erase-subject-title = Apagar todos os eventos de um assunto?
erase-subject-hint = O ID que a lista mostra como Assunto, como o de um cliente. Ele precisa ser exato.
erase-event-title = Apagar este evento?
erase-what = O que apagar
erase-only-this = Só este evento
erase-all-about = Todos os eventos sobre { $subject }
erase-warning = Os corpos e as respostas guardadas são removidos, e as entregas pendentes são canceladas. As linhas continuam nos históricos. Não é possível desfazer.
erase-batch = Um lote é apagado por inteiro, então os outros itens dele também são apagados, mesmo que ainda não tenham sido entregues.
erase-confirm = Apagar definitivamente
done-erased = Os dados foram apagados.
done-erasing = Os dados estão sendo apagados em segundo plano.
done-nothing-erased = Nenhum evento foi apagado: nenhum corresponde, ou os que correspondem já tinham sido apagados.
event-erased = Apagado
event-erased-body = O corpo deste evento foi apagado, assim como as respostas a ele.

## Activity

activity-title = Atividade
activity-lead = Quem alterou o quê neste workspace no último ano.
activity-list = Alterações
activity-none-title = Nenhuma atividade ainda
activity-none = As alterações, os reenvios e os dados apagados aparecem aqui.
activity-fields = Alterado: { $fields }
activity-since = Eventos desde { $time }
activity-until = Até { $time }
column-change = Alteração
column-actor = Por
column-when = Quando
actor-member = Membro
actor-guest = Entrou pelo aplicativo
actor-key = Chave de API
actor-operator = O operador do serviço
actor-system = Automático
action-endpoint-created = Criou o endpoint “{ $name }”
action-endpoint-updated = Editou o endpoint “{ $name }”
action-endpoint-paused = Pausou o endpoint “{ $name }”
action-endpoint-enabled = Ativou o endpoint “{ $name }”
action-endpoint-disabled = Desativou o endpoint “{ $name }” por falhas
action-endpoint-deleted = Excluiu o endpoint “{ $name }”
action-secret-rotated = Trocou o segredo de “{ $name }”
action-delivery-retried = Antecipou uma entrega para “{ $name }”
action-delivery-skipped = Pulou uma entrega para “{ $name }”
action-event-redelivered = Enviou um evento para “{ $name }”
action-recovery-started = Iniciou uma recuperação para “{ $name }”
action-recovery-cancelled = Cancelou uma recuperação para “{ $name }”
action-event-erased = Apagou um evento
action-response-erased = Apagou uma resposta de { $name }
action-subject-erased = Apagou os eventos de um assunto
action-retention-set =
    { $days ->
        [one] Definiu a retenção em { $days } dia
       *[other] Definiu a retenção em { $days } dias
    }
action-retention-changed = Restaurou a retenção padrão
action-key-created = Criou a chave de API “{ $name }”
action-key-revoked = Revogou a chave de API “{ $name }”
action-member-added = Adicionou { $name }, com o papel { $role }
action-member-updated = Deu a { $name } o papel { $role }
action-member-removed = Removeu { $name }
action-invitation-created = Convidou { $name }, com o papel { $role }
action-invitation-revoked = Revogou o convite de { $name }
