### Brazilian Portuguese, model-written.

## Every page

console = Console
console-read-only = Somente leitura
console-gone = Isso não existe mais, ou o link está incorreto.
to-overview = Ir para a visão geral
finder = Evento, entrega, assunto ou workspace
pager = Páginas desta lista
page-newest = Mais recentes
page-older = Mais antigos
column-workspace = Workspace
column-profile = Perfil
open-settings = Abrir as Configurações do cliente
open-in-settings = Abrir em Configurações

## Signing in

console-link-title = Entrar no console
console-how = Peça um link a quem administra o Carteiro, ou gere um onde ele roda:

## The overview

overview-title = Visão geral
overview-as-of = Situação em { $time }
verdict-good = Está tudo certo
verdict-warn = Os eventos estão sendo enviados, mas algo precisa de atenção
verdict-bad = Os eventos não estão sendo enviados como deveriam
verdict-good-why =
    { $count ->
        [0] Os workers estão ativos e em dia.
        [one] Os workers estão ativos e em dia. Um endpoint está falhando, o que atrasa só os eventos dele.
       *[other] Os workers estão ativos e em dia. { $count } endpoints estão falhando, o que atrasa só os eventos deles.
    }
fault-gate = A liberação global está desligada no servidor que respondeu. Os eventos ficam retidos até que PLATFORM_WEBHOOKS_ENABLED seja 1 e WEBHOOK_SECRET_KEY esteja definida.
fault-no-worker = Nenhum worker deu sinal nos últimos 30 segundos. Os eventos ficam guardados até que um esteja ativo.
fault-delay = Há trabalho pronto esperando há { $age }. Os workers são poucos ou não conseguem enviar, ou um endpoint é mais lento que os seus eventos. O log dos workers mostra as falhas deles.
warning-set-aside =
    { $count ->
        [one] Uma linha da outbox foi separada, e o evento dela não foi enviado.
       *[other] { $count } linhas da outbox foram separadas, e os eventos delas não foram enviados.
    }
warning-own-endpoint = Um dos seus próprios endpoints está falhando, então você pode não estar recebendo avisos sobre os dos clientes.
figure-wait = Espera mais longa
figure-set-aside = Linhas separadas
age-seconds = { $count } s
age-minutes = { $count } min
age-hours = { $count } h
age-days =
    { $count ->
        [one] { $count } dia
       *[other] { $count } dias
    }
waits-title = Há quanto tempo o trabalho espera
wait-none = Nenhuma
wait-ready = Pronto para envio
wait-limited = Por limite de taxa ou por ordenação
wait-failing = Em um endpoint com falhas
wait-held = Retido por falta de liberação
waits-hint = Só o primeiro é atraso do Carteiro. Uma nova tentativa cuja hora não chegou não conta.
waits-partial = Só foram examinados os primeiros { $count } endpoints e workspaces com trabalho.
workers-title = Workers ativos
workers-none-title = Nenhum worker está ativo
workers-none = Inicie “carteiro serve” com o papel worker ou all.
column-host = Host
column-version = Versão
column-serving = Endpoints em atendimento
column-started = Início
failing-title = Endpoints com falhas
failing-lead = Aqueles cuja última tentativa falhou e os que foram desativados por falhas.
failing-all = Ver todos
failing-from = Desde { $time }
failing-none-title = Nenhum endpoint está falhando
failing-none = Um endpoint aparece aqui desde que uma tentativa falha até que outra dê certo.

## Searching

search-title = Resultados para “{ $text }”
search-newest = Os eventos mais recentes
search-lead = Um ID, um assunto ou uma chave de idempotência são encontrados em qualquer data. Um workspace é encontrado pelo início do ID ou do nome, pelo e-mail de um membro ou pelo ID de um endpoint.
search-none = Ele pode ser antigo demais. Além disso, alguns perfis não guardam um evento que nenhum endpoint receberia.
search-waiting = Este evento foi aceito e está esperando na outbox ou pelo seu lote. Se continuar ali, falta uma liberação ou não há worker ativo.
search-everywhere = Buscar em todos os workspaces
event-deliveries = Entregas

## Workspaces

workspaces-title = Workspaces
workspaces-lead = Os seus clientes, dos mais novos aos mais antigos. A busca no topo encontra um pelo ID ou pelo nome.
workspaces-all = Todos os workspaces
workspaces-none-title = Nenhum workspace aqui
workspaces-none = O seu aplicativo cria um para cada cliente, com PUT /v1/admin/workspaces/ID.
workspace-sending = Enviando
workspace-held = Retido
workspace-held-why = Falta uma liberação, então os eventos deste workspace ficam guardados e não são enviados. Ou é a global, ou o webhooksEnabled dele.
workspace-no-endpoints = Este cliente não registrou nenhum.
workspace-events = Os eventos mais recentes
workspace-search = Buscar nos eventos deste cliente
workspace-id = ID
workspace-owners = Proprietários
workspace-notified = Também avisados
workspace-retention = Retenção

## Event types

types-title = Tipos de evento
types-lead = O que o seu aplicativo pode publicar e os seus clientes podem assinar. Uma alteração vale na hora.
types-of = Tipos de evento de { $profile }
types-none = Um evento só pode ser publicado depois que o tipo dele estiver aqui.
types-search-hint = A busca procura nos nomes dos tipos de um perfil.
types-in-use = Em uso
types-archived = Arquivados
column-updated = Alteração
type-add = Adicionar tipo
type-new-title = Novo tipo de evento
type-create = Criar tipo
type-restore = Salvar e restaurar
type-archived = Arquivado
type-in-file = No arquivo do perfil
type-validated = Validado
type-restricted =
    { $count ->
        [0] Nenhum workspace
        [one] Um workspace
       *[other] { $count } workspaces
    }
type-name-hint = Por exemplo, invoice.paid. Não pode ser alterado depois.
type-rules = Regras
field-description = Descrição ({ $language })
field-example = Exemplo
field-example-hint = Os dados que o catálogo mostra e que um teste envia.
field-schema = JSON Schema
field-schema-hint = Opcional. O catálogo lista os campos dele.
field-validate = Validar
field-validate-hint = Um evento cujos dados não seguem o esquema é recusado.
field-deprecated-hint = Continua sendo enviado, mas não é mais oferecido em Configurações.
field-restricted = Só para alguns workspaces
field-restricted-hint = Os outros não o veem nem o recebem.
field-workspaces-hint = Os IDs deles, um por linha.
type-archive = Arquivar
type-archive-title = Arquivar { $name }?
type-archive-warning = Eventos deste tipo passam a ser recusados. Os pendentes ainda são entregues. Você pode restaurá-lo depois.
done-type-saved = O tipo foi salvo.
done-type-archived = O tipo foi arquivado.

## The outbox

outbox-title = Outbox
outbox-lead = Linhas que o seu aplicativo gravou e que não puderam ser publicadas. Elas não atrasam mais nada. Depois de criar o workspace ou o tipo que faltava, recoloque-as na fila.
outbox-none-title = Nenhuma linha foi separada
outbox-none = Uma linha malformada ficaria guardada aqui, com o motivo.
outbox-requeue-all = Recolocar na fila as que já são válidas
outbox-requeue-more = Continuar com as próximas linhas
outbox-requeued = Recolocadas na fila: { $requeued }. Ainda com erro: { $refused }.
outbox-row-title = Uma linha separada
outbox-row = A linha, em JSON estendido
outbox-row-not-shown = Esta linha é grande ou aninhada demais para ser exibida aqui.
outbox-requeue = Recolocar na fila
outbox-discard = Descartar
outbox-discard-title = Descartar esta linha?
outbox-discard-warning = O evento dela nunca será enviado. Não é possível desfazer.
column-reason = Motivo
done-requeued = A linha foi publicada.
done-discarded = A linha foi descartada.

## Keys

operator-keys-title = Chaves
operator-keys-lead = Para os seus próprios programas, em todos os workspaces. As chaves no ambiente do servidor também funcionam e não são listadas.
operator-keys-none-title = Nenhuma chave aqui
operator-keys-none = Dê a cada programa a sua, só com o acesso de que ele precisa.
operator-key-new-title = Nova chave de operador
operator-key-name-hint = Diga onde ela será usada. É esse o nome que aparece na auditoria.
operator-key-revoke-title = Revogar “{ $name }”?
operator-key-revoke-warning = As requisições feitas com ela passarão a ser recusadas, e quem entrou no console por ela perde a sessão. Não é possível desfazer.
field-access = Acesso
access-read = Leitura
access-read-may = Lê tudo, menos os segredos, e não altera nada.
access-publish = Publicação
access-publish-may = Publica eventos, e nada mais.
access-full = Total
access-full-may = Faz tudo, inclusive excluir um cliente.

## The operator's own endpoints

own-title = Seus webhooks
own-lead = Saiba quando o endpoint de um cliente falha, se recupera ou é desativado, sem precisar consultar.
own-none = Adicione a URL do seu sistema de alertas ou do seu aplicativo e escolha os eventos.
own-types = O que eles podem receber

## The audit log

audit-title = Auditoria
audit-lead = O que os operadores alteraram no último ano, com uma chave, aqui ou nas Configurações de um cliente.
audit-in-settings = Em Configurações
action-workspace-created = Criou o workspace “{ $name }”
action-workspace-updated = Editou o workspace “{ $name }”
action-workspace-deleted = Excluiu o workspace { $name }
action-settings-opened = Abriu as Configurações de “{ $name }”
action-operator_key-created = Criou a chave de operador “{ $name }”
action-operator_key-revoked = Revogou a chave de operador “{ $name }”
action-console_link-created = Gerou um link do console para { $name }
action-event_type-saved = Salvou o tipo { $name }
action-event_type-archived = Arquivou o tipo { $name }
action-event_type-deleted = Excluiu o tipo { $name }
action-outbox_row-requeued = Recolocou na fila a linha { $name } da outbox
action-outbox_row-discarded = Descartou a linha { $name } da outbox
action-link-scanned = Alterou o risco do link { $name }
action-reports-dismissed = Descartou as denúncias do link { $name }

## Why a request was refused. A detail comes from a schema or a row, and is in English.

reason-malformed = Isto foi recusado: { $detail }
reason-taken = Este nome já está em uso, talvez por um tipo arquivado.
reason-bad-event-type = Use até 200 letras, dígitos e . _ - : /, como em invoice.paid.
reason-own-event-type = O próprio Carteiro usa este tipo. Escolha outro nome.
reason-type-in-file = Este tipo está no arquivo do perfil e só pode ser alterado lá.
reason-stale-event-type = Outra pessoa alterou este tipo enquanto você editava, então nada foi salvo. Salve de novo para usar o que você preencheu aqui.
reason-bad-key = Um ID tem de 1 a 64 letras, dígitos, _ ou -.
reason-limit-reached = O limite de { $max } foi atingido.
