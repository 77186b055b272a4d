## Every page

console = Console
console-read-only = Read only
console-gone = It no longer exists, or the link is mistyped.
to-overview = Go to the overview
finder = Event, delivery, subject or workspace
pager = Pages of this list
page-newest = Newest
page-older = Older
column-workspace = Workspace
column-profile = Profile
open-settings = Open their Settings
open-in-settings = Open in Settings

## Signing in

console-link-title = Sign in to the console
console-how = Ask whoever runs Carteiro for a link, or make one where it runs:

## The overview

overview-title = Overview
overview-as-of = As of { $time }
verdict-good = Everything is all right
verdict-warn = Events are being sent, but something needs a look
verdict-bad = Events are not being sent as they should
verdict-good-why =
    { $count ->
        [0] Workers are running, and keeping up.
        [one] Workers are running, and keeping up. One endpoint is failing, which delays only its own events.
       *[other] Workers are running, and keeping up. { $count } endpoints are failing, which delays only their own events.
    }
fault-gate = The global gate is closed on the server that answered. Events are held until PLATFORM_WEBHOOKS_ENABLED is 1 and WEBHOOK_SECRET_KEY is set.
fault-no-worker = No worker has been heard from in the last 30 seconds. Events are kept until one runs.
fault-delay = Work that is ready has waited { $age }. Workers are too few or cannot send, or an endpoint is slower than its events. The workers’ log names any failure of their own.
warning-set-aside =
    { $count ->
        [one] One row of the outbox was set aside, so its event has not been sent.
       *[other] { $count } rows of the outbox were set aside, so their events have not been sent.
    }
warning-own-endpoint = One of your own endpoints is failing, so you may not be hearing of your customers’.
figure-wait = Oldest waiting work
figure-set-aside = Rows set aside
age-seconds = { $count } s
age-minutes = { $count } min
age-hours = { $count } h
age-days =
    { $count ->
        [one] { $count } day
       *[other] { $count } days
    }
waits-title = How long work has waited
wait-none = None
wait-ready = Ready to be sent
wait-limited = Behind a rate limit or an order
wait-failing = At a failing endpoint
wait-held = Held by a closed gate
waits-hint = Only the first is a delay of Carteiro’s. A retry that is not yet due does not count.
waits-partial = Only the first { $count } endpoints and workspaces that have work were looked at.
workers-title = Live workers
workers-none-title = No worker is running
workers-none = Start “carteiro serve” with the role worker or all.
column-host = Host
column-version = Version
column-serving = Endpoints being served
column-started = Started
failing-title = Failing endpoints
failing-lead = Those whose latest attempt failed, and those that were switched off for failing.
failing-all = See all
failing-from = Since { $time }
failing-none-title = No endpoint is failing
failing-none = One is listed here from when an attempt fails until one succeeds.

## Searching

search-title = Results for “{ $text }”
search-newest = The newest events
search-lead = An ID, a subject or an idempotency key is found at any age. A workspace is found by the start of its ID or name, by a member’s address or by an endpoint’s ID.
search-none = It may be too old. Some profiles also do not keep an event that no endpoint was to get.
search-waiting = This event was accepted, and is waiting in the outbox or for its batch. If it stays there, a gate is closed or no worker is running.
search-everywhere = Search all workspaces
event-deliveries = Deliveries

## Workspaces

workspaces-title = Workspaces
workspaces-lead = Your customers, newest first. The box at the top finds one by its ID or its name.
workspaces-all = All workspaces
workspaces-none-title = No workspaces here
workspaces-none = Your application creates one for each customer, with PUT /v1/admin/workspaces/ID.
workspace-sending = Sending
workspace-held = Held
workspace-held-why = A gate is closed, so this workspace’s events are kept and not sent. It is either the global gate or its own webhooksEnabled.
workspace-no-endpoints = This customer has not registered one.
workspace-events = The newest events
workspace-search = Search their events
workspace-id = ID
workspace-owners = Owners
workspace-notified = Also notified
workspace-retention = Retention

## Event types

types-title = Event types
types-lead = What your application can publish, and your customers can subscribe to. A change holds at once.
types-of = Event types of { $profile }
types-none = An event can be published only once its type is here.
types-search-hint = The search looks in the names of one profile’s types.
types-in-use = In use
types-archived = Archived
column-updated = Changed
type-add = Add type
type-new-title = New event type
type-create = Create type
type-restore = Save and restore
type-archived = Archived
type-in-file = In the profile’s file
type-validated = Validated
type-restricted =
    { $count ->
        [0] No workspace
        [one] One workspace
       *[other] { $count } workspaces
    }
type-name-hint = Such as invoice.paid. It cannot be changed later.
type-rules = Rules
field-description = Description ({ $language })
field-example = Example
field-example-hint = The data that the catalog shows, and that a test sends.
field-schema = JSON Schema
field-schema-hint = Optional. The catalog lists its fields.
field-validate = Validate
field-validate-hint = An event whose data does not fit the schema is refused.
field-deprecated-hint = It is still sent, but Settings no longer offers it.
field-restricted = Only for some workspaces
field-restricted-hint = The others neither see it nor get it.
field-workspaces-hint = Their IDs, one on each line.
type-archive = Archive
type-archive-title = Archive { $name }?
type-archive-warning = Events of this type are refused from now on. Those that are owed are still delivered. You can restore it later.
done-type-saved = The type was saved.
done-type-archived = The type was archived.

## The outbox

outbox-title = Outbox
outbox-lead = Rows that your application wrote, and that could not be published. They hold up nothing else. Once you have created a missing workspace or type, requeue them.
outbox-none-title = No rows have been set aside
outbox-none = A malformed row would be kept here, with its reason.
outbox-requeue-all = Requeue those that are valid now
outbox-requeue-more = Go on with the next rows
outbox-requeued = Requeued: { $requeued }. Still wrong: { $refused }.
outbox-row-title = A row that was set aside
outbox-row = The row, as extended JSON
outbox-row-not-shown = This row is too large or too deeply nested to be shown here.
outbox-requeue = Requeue
outbox-discard = Discard
outbox-discard-title = Discard this row?
outbox-discard-warning = Its event is never sent. This cannot be undone.
column-reason = Reason
done-requeued = The row was published.
done-discarded = The row was discarded.

## Keys

operator-keys-title = Keys
operator-keys-lead = For your own programs, in every workspace. The keys in the server’s environment work too, and are not listed.
operator-keys-none-title = No keys here
operator-keys-none = Give each program its own, with no more access than it needs.
operator-key-new-title = New operator key
operator-key-name-hint = Say what will use it. The audit log names it so.
operator-key-revoke-title = Revoke “{ $name }”?
operator-key-revoke-warning = Whatever uses it is refused from now on, and whoever it signed in to the console is signed out. This cannot be undone.
field-access = Access
access-read = Read
access-read-may = Reads everything but secrets, and changes nothing.
access-publish = Publish
access-publish-may = Publishes events, and does nothing else.
access-full = Full
access-full-may = Does everything, which includes deleting a customer.

## The operator's own endpoints

own-title = Your webhooks
own-lead = Hear when a customer’s endpoint fails, recovers or is switched off, instead of polling for it.
own-none = Add the URL of your alerting or of your application, and choose its events.
own-types = What they can get

## The audit log

audit-title = Audit log
audit-lead = What operators have changed over the last year, with a key, here or in a customer’s Settings.
audit-in-settings = In Settings
action-workspace-created = Created the workspace “{ $name }”
action-workspace-updated = Edited the workspace “{ $name }”
action-workspace-deleted = Deleted the workspace { $name }
action-settings-opened = Opened the Settings of “{ $name }”
action-operator_key-created = Created the operator key “{ $name }”
action-operator_key-revoked = Revoked the operator key “{ $name }”
action-console_link-created = Made a console link for { $name }
action-event_type-saved = Saved the type { $name }
action-event_type-archived = Archived the type { $name }
action-event_type-deleted = Deleted the type { $name }
action-outbox_row-requeued = Requeued the outbox row { $name }
action-outbox_row-discarded = Discarded the outbox row { $name }
action-link-scanned = Changed the risk of the link { $name }
action-reports-dismissed = Dismissed the reports of the link { $name }

## Why a request was refused. A detail comes from a schema or a row, and is in English.

reason-malformed = This was refused: { $detail }
reason-taken = This name is in use already, perhaps by a type that is archived.
reason-bad-event-type = Use up to 200 letters, digits and . _ - : /, as in invoice.paid.
reason-own-event-type = Carteiro itself uses this type. Choose another name.
reason-type-in-file = This type is in the profile’s file, so it can be changed only there.
reason-stale-event-type = Someone else changed this type while you were editing, so nothing was saved. Save again to use what you entered here.
reason-bad-key = An ID is 1 to 64 letters, digits, _ or -.
reason-limit-reached = The limit of { $max } has been reached.
