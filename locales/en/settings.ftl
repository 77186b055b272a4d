## Every page

page-title = { $page } · { $site }
settings = Settings
skip = Skip to the content
language = Language
return = Back to the app
return-to-console = Back to the console
sign-out = Sign out
loading = Loading…
cancel = Cancel
close = Close
copy = Copy
copied = Copied
copy-failed = Not copied: copy the selection
search = Search
page-previous = Previous
page-next = Next
column-actions = Actions
column-created = Created
list-refused = This list cannot be shown
list-start-again = Start again
list-end = There are no older matches.
gate-closed = Outgoing webhooks are not available for this workspace right now. Events are kept, and are sent once webhooks are available again. You can still read and delete.
discard-secret = What is shown here is not shown again. Go on without saving it?
discard-form = What you entered in the form has not been saved. Discard it?

## When a page cannot be shown

failed-title = This page could not be loaded
try-again = Try again
outdated = This page could not be updated. Trying again…
problem-unreachable = The server could not be reached. Check your connection and try again.
problem-session-ended = You are no longer signed in to this workspace, so nothing was done. What is on this page stays until you leave it.
not-admin-title = This is for owners and admins
not-admin = Your role in this workspace does not include webhook settings. Ask an owner to make you an admin.
gone-title = This endpoint does not exist
gone = It has been deleted, or it belongs to another workspace.
gone-next = See all endpoints
no-page-title = There is no such page
no-page = The link may be mistyped or out of date.
refused-title = The request was refused
refused-origin = It came from another site, so nothing was changed.
to-settings = Go to Settings

## Signing in

sign-in-title = Sign in
sign-in-lead = There is no password. You sign in with a link that works once.
sign-in-no-mail = Open webhook settings from your application, or ask whoever runs it for a sign-in link.
sign-in-mail = Email me a link
field-email = Email address
mailed-title = Check your email
mailed = If that address belongs to a workspace, we are sending it a link that works once, within 15 minutes. No more are sent while three are still unused, so you may need one from an earlier email.
mailed-again = Use another address
link-title = Sign in to { $workspace }
link-lead = You will be signed in as { $name }.
link-continue = Continue
spent-title = This link no longer works
spent = It has been used already, or it has expired. A link works once, within 15 minutes.
expired-title = Your session has ended
expired = A session lasts 12 hours. Sign in again to go on.
no-access-title = You no longer have access
no-access = Your membership of this workspace has ended, or the workspace has been deleted. If you still need it, ask whoever manages it.
signed-out-title = You are signed out
signed-out = Your endpoints go on receiving events.

## The list of endpoints

endpoints-title = Webhooks
endpoints-lead = Get a signed HTTPS request whenever something happens in this workspace.
endpoints-list = Endpoints
endpoint-add = Add endpoint
endpoints-search = Search by name or URL
endpoints-none-title = No endpoints yet
endpoints-none = Add the URL of your server, choose its events, and send it a test.
endpoints-no-match-title = No endpoint matches
endpoints-no-match = The search looks for that text in names and URLs, ignoring case and accents.
endpoints-show-all = Show all endpoints
column-endpoint = Endpoint
column-state = State
column-events = Events
column-success = Success, 24 h
state-enabled = Enabled
state-failing = Failing
state-paused = Paused
state-off = Switched off
environment-badge = Test environment
events-all = All events
events-count =
    { $count ->
        [one] { $count } event
       *[other] { $count } events
    }
rate = { $rate }%
rate-none = No attempts

## Creating and editing

form-new-title = New endpoint
form-edit-title = Edit endpoint
form-create = Create endpoint
form-save = Save changes
form-advanced = Limits and headers
form-selection = Channels and filter
form-template = Template, for Slack and others
form-ordering = Ordering
form-auth = Authentication
form-tls = Certificates
field-name = Name
field-url = Endpoint URL
field-url-hint = A public HTTPS address that accepts POST requests.
field-url-http-hint = An address that accepts POST requests. Use HTTPS wherever you can.
field-url-egress-hint = { $hint } Requests come from { $addresses }.
field-environment = Environment
field-environment-hint = It cannot be changed later.
environment-live = Live
environment-test = Test
environment-live-gets = Events from your real data.
environment-test-gets = Events from your test data.
field-events = Events
field-events-hint = Choose what this endpoint receives.
field-events-optional = Choose none to receive every type, including future ones.
event-batched = { $description } Sent in batches.
event-dropped = This type is no longer published.
event-deprecated = Deprecated. { $description }
event-wildcard = All of these, including future ones.
event-wildcard-but-batched = All of these, including future ones, except those that are sent in batches.
type-count =
    { $count ->
        [one] { $count } type
       *[other] { $count } types
    }
types-other = Other
types-search = Search event types
types-none-found = No type matches that search
field-timeout = Seconds to answer
field-timeout-hint = Up to { $max }. Leave it blank for { $usual }.
field-concurrency = Requests at once
field-concurrency-hint = From 1 to { $max }. Fewer are used while the endpoint fails.
field-rate-limit = Requests per second
field-rate-limit-hint = Leave it blank for no limit.
field-headers = Custom headers
field-headers-hint = Sent with every request. Values are stored encrypted and never shown again.
field-headers-stored-hint = Leave a value blank to keep it. Clear a name to remove its header.
header-name = Name
header-value = Value
header-kept = Unchanged
header-name-label = Name of header { $number }
header-value-label = Value of header { $number }
field-secret = Your own signing secret
field-secret-hint = Leave it blank to have one made for you.
field-secret-text-hint = Any 8 to 256 characters, such as the secret that you already use. Leave it blank to have one made for you.
field-uid = Custom ID
field-metadata = Metadata
field-metadata-hint = A JSON object of texts, for your own use. It is never sent.
field-channels = Channels
field-channels-hint = Up to 10, between commas. Only events in one of them are sent. Leave it blank for all.
field-filter = Filter on the data
field-filter-hint = Only events whose data matches this JSON are sent. Operators: $eq, $neq, $gt, $gte, $lt, $lte, $in, $nin, $startsWith, $endsWith, $exist, $and, $or, $not.
preview-events = The newest events, with these settings
preview-no-events = There are no recent events of these types to try it on.
preview-sent = Would be sent
preview-other-channel = Other channel
preview-filtered = Filtered out
field-template = Body to send
field-template-hint = JSON, with {"{{type}}"}, {"{{id}}"}, {"{{timestamp}}"} or a path such as {"{{data.total}}"} inside its strings. Leave it blank for the usual body.
template-start-from = Start from
template-replace = Replace the template that is there now?
preview-body = Preview, from a recent event or an example
field-ordering = Order
field-ordering-hint = A change holds for new events. They do not wait for the deliveries that are already pending.
ordering-none = Any order
ordering-none-means = The fastest. A failure holds back nothing.
ordering-subject = In order for each subject
ordering-subject-means = Events about the same thing, such as one invoice, go one at a time. A failure holds back only those.
ordering-strict = All in order
ordering-strict-means = Every event goes one at a time. A failure holds back all the later ones.
field-auth = Authentication
field-auth-hint = Every request is signed anyway. Credentials are stored encrypted and never shown again.
auth-none = None
auth-basic = Basic
auth-oauth2 = OAuth2
field-username = User name
field-password = Password
field-token-url = Token URL
field-token-url-hint = It is asked for a token with the client credentials grant.
field-client-id = Client ID
field-client-secret = Client secret
field-token-scopes-hint = Optional, between spaces.
field-audience = Audience
field-audience-hint = Only if your provider asks for one.
field-certificate = Client certificate
field-certificate-hint = For mutual TLS. Any intermediate certificates go after it.
field-private-key = Its private key
field-private-key-hint = It is stored encrypted and never shown again.
field-ca = Your own authority
field-ca-hint = Only if your server’s certificate is not from a public authority. It is trusted for this endpoint alone.
certificate-stored = The one that is stored is valid until { $time }.
certificate-remove = Remove the certificate and its key
ca-remove = Remove the authority
done-saved = The changes were saved.

## Secrets

secret-created-title = Endpoint created. Save its signing secret
secret-rotated-title = Secret rotated. Save the new one
secret-revealed-title = Signing secret
secret-key-title = Key created. Save it now
secret-once = This is the only time that it is shown. Copy it to a safe place before you go on.
secret-readable = Your server uses it to verify each delivery. You can reveal it again on the endpoint’s page.
secret-saved = I have saved the secret
secret-key-saved = I have saved the key
secret-hide = Hide
reveal = Reveal
rotate = Rotate
rotate-title = Rotate the signing secret?
rotate-warning = The old secret stops signing at once. Deliveries that your server rejects in the meantime are retried.
rotate-overlap = The old secret goes on signing beside the new one for { $overlap }. Rotating again within that time ends it.
rotate-single-signature = The { $header } header is the exception: it has room for one signature, and uses the new secret at once.
rotate-confirm = Rotate secret

## One endpoint

endpoint-title = Endpoint
endpoints-all = All endpoints
send-test = Send test
test-type = Type of the test event
edit = Edit
pause = Pause
enable = Enable
delete = Delete
delete-title = Delete “{ $name }”?
delete-warning = It gets no more events, and its secret and delivery log are removed. This cannot be undone.
delete-confirm = Delete endpoint
done-paused = The endpoint was paused.
done-enabled = The endpoint is enabled again.
done-deleted = The endpoint was deleted.
done-test = A test event was queued. Its outcome is in the log below.
done-redelivery = The event was queued again. Its outcome is in the log below.
done-retry = The delivery is due now. Its outcome is in the log below.
done-skipped = The delivery was skipped. You can still redeliver it from the log.
paused = This endpoint is paused. Its pending deliveries are cancelled, and new events are not kept for it. Enable it to send a test or to redeliver.
paused-recording = This endpoint is paused. Its deliveries are logged as cancelled, and you can recover them once you enable it.
failing-since = Deliveries have been failing since { $time }
failing-next = Each delivery is retried for about { $span }. Once you have fixed the problem, send a test to confirm.
failing-no-retry = A delivery that fails is not retried. Once you have fixed the problem, recover the missed events.
off-next = New events are being dropped, and cannot be recovered later. Once you have fixed the problem, enable the endpoint. You can then redeliver what failed before it was switched off.
off-next-recording = New events are not being sent, but are kept in the log. Once you have fixed the problem, enable the endpoint and recover them.
summary-title = Details
summary-pace = Limits
summary-secret = Signing secret
summary-template = Made by a template
summary-egress = Requests come from
valid-until = Valid until { $time }
certificate-expires = The client certificate expires on { $time }. Edit the endpoint to replace it before then.
certificate-expired = The client certificate expired on { $time }. Edit the endpoint to replace it.
ca-expires = A certificate of your own authority expires on { $time }. Edit the endpoint to replace it before then.
ca-expired = A certificate of your own authority expired on { $time }. Edit the endpoint to replace it.
blocking-title = Holding back later events
blocking-lead = Later events wait until these succeed, run out of attempts or are skipped.
blocking-lead-many = { blocking-lead } There may be more. To retry them all, recover the missed events.
column-waiting = Waiting
column-next = Next attempt
waiting = { $count }
waiting-many = { $count } or more
delivery-skip = Skip
pace =
    { $count ->
        [one] One request at a time
       *[other] Up to { $count } requests at once
    }
pace-limited = { pace }, { $rate } per second
pace-timeout = { $pace }; { $seconds } s to answer
chart-title = Last 24 hours
chart-rate = of attempts succeeded
chart-succeeded = { $count } succeeded
chart-failed = { $count } failed
chart-label = Attempts in each hour: { $succeeded } succeeded and { $failed } failed in all
chart-hour = From { $time }: { $succeeded } succeeded, { $failed } failed
chart-start = 24 hours ago
chart-end = Now

## The delivery log

log-title = Delivery log
log-read-at =
    { $days ->
        [one] The last day, as of { $time }
       *[other] The last { $days } days, as of { $time }
    }
log-held = Newer deliveries are hidden, so that these rows stay in place. Refresh to see them.
log-opened = Opened delivery
refresh = Refresh
redeliver = Redeliver
retry-now = Retry now
filters = Filters
filter = Filter
filter-any-status = Any status
filter-type = Event type
filter-any-type = Any event type
filter-start = From ({ $zone })
filter-end = To ({ $zone })
filter-unresolved = Hide resolved
log-search = Any ID, subject or text
log-search-events = Search all events
event-id = Event ID
column-event = Event
column-status = Status
column-result = Result
column-attempts = Attempts
status-pending = Pending
status-succeeded = Succeeded
status-failed = Failed
status-cancelled = Cancelled
trigger-test = Test
trigger-redelivery = Redelivery
trigger-recovery = Recovery
delivery-resolved = Resolved
result-http_status = Not accepted
result-redirect = Redirect
result-timeout = Timed out
result-dns = Host not found
result-connect = No connection
result-tls = TLS error
result-blocked_address = Blocked address
result-bad_response = Invalid answer
result-endpoint_disabled = Endpoint not enabled
result-unsubscribed = No longer wanted
result-retry_window_expired = Retries ended
result-erased = Event erased
result-skipped = Skipped
result-template_too_large = Body too large
log-none-title = No deliveries yet
log-none = Send a test to see a delivery from start to finish.
log-no-match-title = No delivery matches
log-no-match =
    { $days ->
        [one] Nothing in the last day fits these filters.
       *[other] Nothing in the last { $days } days fits these filters.
    }
log-no-match-yet = Only part of this long log has been searched so far.
log-search-further = Search further back
log-show-all = Show all deliveries
log-delivery-gone = That delivery is no longer in the log.
delivery-accepted = The endpoint accepted this delivery.
delivery-resolved-by-later = A later delivery of this event succeeded, so nothing is owed.
delivery-withdrawn = Its recovery was cancelled before this was delivered.
delivery-event = See this event at every endpoint
delivery-body = Request body
delivery-id = Delivery ID
attempts-title =
    { $count ->
        [0] No attempts
        [one] { $count } attempt
       *[other] { $count } attempts
    }
attempt = Attempt { $number }: { $outcome }
attempt-accepted = Accepted with HTTP { $status }.
attempt-next = Next attempt: { $time }
attempt-due = Being sent now, or as soon as those ahead of it have gone.
attempt-in-order = It is sent in its turn, once the earlier events that it must follow have gone.
attempt-held = Held until webhooks are available again.
milliseconds = { $count } ms
response-title = Response
response-empty = The response had no body.
response-untyped = No content type
response-truncated = Only its start was kept.
curl-title = Send it yourself
curl-copy = Copy as curl
curl-signed = It was signed when this page loaded, and most servers accept that for five minutes. Add any custom headers and credentials yourself.
curl-unsigned = It has no signatures and no custom headers.

## Recovery

recover = Recover missed events
recover-title = Send again what this endpoint missed?
recover-lead = Each event whose deliveries all failed or were cancelled is sent once more, and pending deliveries are tried now. Tests are left out, and so are types that this endpoint no longer receives.
field-since = Events since ({ $zone })
field-since-hint = Only events in the log can be recovered. Those that happened while the endpoint was paused or switched off are not in it.
field-since-recording = This takes in the events that happened while the endpoint was paused or switched off.
field-since-unrouted = Events that happened while the endpoint was paused or switched off are sent only if you tick the box below.
field-until = Until ({ $zone })
field-until-hint = Leave the end blank to go on until now.
recover-all = Also those that succeeded
recover-all-hint = For when your server has lost its data. It also sends the stored events that this endpoint was never sent.
recover-types = Only some types
recover-types-hint = Choose none to send every type that this endpoint receives.
recover-count = Count the events
recover-counted =
    { $count ->
        [0] There is nothing to send
        [one] This will send { $count } event
       *[other] This will send { $count } events
    }
recover-counted-partly = There are too many to count them all. This will send at least { $count }
recover-change = Change
plan-since = From
plan-until = Until
plan-sends = Sends
include-failed = Only the events that did not arrive
include-all = Every event, also those that succeeded
recover-confirm = Start recovery
recovery-title = Recovery of events since { $time }
recovery-running = In progress.
recovery-sending = Still sending.
recovery-completed = Finished.
recovery-cancelled = Stopped. It was cancelled, or the endpoint was paused or switched off.
recovery-cancel = Cancel recovery
recovery-redelivered =
    { $count ->
        [0] No event was queued again.
        [one] { $count } event was queued again.
       *[other] { $count } events were queued again.
    }
recovery-hastened =
    { $count ->
        [one] { $count } pending delivery was brought forward.
       *[other] { $count } pending deliveries were brought forward.
    }
recovery-gone = That recovery is no longer on record.

## The catalog

catalog-title = Event catalog
catalog-lead = Every type of event that an endpoint can receive, with the body that it arrives in.
catalog-batched = Batched
catalog-live-only = Live endpoints only
catalog-at-creation = Only when a workspace is created
catalog-example = Example of { $name }
catalog-deprecated = Deprecated
catalog-required = Required
catalog-empty-title = There are no event types yet
catalog-empty = They will be listed here as they are added.
catalog-search-hint = The search looks in each type’s name and description.
catalog-show-all = Show all types
schema-fields = Fields of { $name }
schema-field = Field
schema-type = Type
schema-description = Description
schema-show = Show the JSON Schema
schema-show-rest = Show the JSON Schema, which has more fields
schema-of = Schema of { $name }
verify-title = Verify each delivery
verify-lead = Check the { $header } header against the raw body before you trust a request. An event can arrive twice, so remember the IDs that you have handled.
verify-standard = Deliveries also carry the Standard Webhooks headers, so its libraries verify them with the same secret.
verify-libraries = Standard Webhooks has libraries for many other languages too.

## API keys

keys-title = API keys
keys-lead = Manage webhooks from your own code. A key works while the person who made it is an owner or admin.
keys-list = Keys
keys-none-title = No API keys yet
keys-none = You need one only to call the REST API.
key-add = Add key
key-new-title = New API key
key-create = Create key
key-name-hint = Optional. Say what will use it.
field-scopes = Scopes
scope-webhooks-read = Read endpoints and their delivery logs.
scope-webhooks-write = Create, change and delete endpoints, and request deliveries.
scope-webhooks-manage = Read and change everything about webhooks.
scope-members-write = See, invite, change and remove members. Whoever holds it can invite an admin, who can do everything.
scope-links-read = Read links and what goes with them: tags, campaigns, QR codes, domains and bio pages.
scope-links-write = Create, change, import and delete links and what goes with them.
scope-contacts-write = Read, create, identify, sign in and merge contacts.
column-key = Key
column-creator = Created by
key-unnamed = Unnamed key
key-not-working = Not working
key-expired = Expired
key-expiry = Expires
key-expiry-after =
    { $days ->
        [0] Never
        [1] After a day
       *[other] After { $days } days
    }
key-orphaned = No longer an owner or admin
key-revoke = Revoke
key-revoke-title = Revoke the key that ends in { $hint }?
key-revoke-warning = Whatever uses it is refused from now on. This cannot be undone.
key-revoke-confirm = Revoke key
done-key-revoked = The key was revoked.

## Members

members-title = Members
members-lead = The people who can sign in to this workspace. Owners and admins manage its webhooks.
member-you = You
member-invited = Invited
column-joined = Joined
column-expires = Expires
field-role = Role
role-member = Member
role-admin = Admin
role-owner = Owner
role-member-may = Sees who belongs, and no webhook settings.
role-admin-may = Manages webhooks, API keys, members and other admins.
role-owner-may = Also manages owners, and is emailed when an endpoint is switched off.
role-change = Change role
role-change-title = Change the role of { $email }
role-demote-admin = If you choose Member, the API keys that they made stop working, and the open invitations that they made are deleted.
role-demote-owner = { role-demote-admin } If you choose Admin, only their invitations of owners are deleted.
done-role-changed = The role was saved.
member-remove = Remove
member-remove-title = Remove { $email }?
member-remove-warning = They are signed out at once. The API keys and open invitations that they made stop working.
member-remove-confirm = Remove member
done-member-removed = The member was removed.
leave = Leave
leave-title = Leave { $workspace }?
leave-warning = You are signed out, and need a new invitation to come back. The API keys and open invitations that you made stop working.
leave-confirm = Leave workspace
left-title = You have left the workspace
done-left = To come back, ask one of its owners or admins for an invitation.

## Invitations

invite = Invite someone
invite-title = New invitation
invite-language = Language of the invitation
invite-confirm = Create invitation
invited-title = Invitation created
invited-mailed = We are emailing them this link, and you can also send it yourself. It works once, within 7 days, and is not shown again.
invited-not-mailed = No email is sent, so send them this link yourself. It works once, within 7 days, and is not shown again.
invited-done = Done
invitations-title = Open invitations
invitation-revoke = Revoke
done-invitation-revoked = The invitation was revoked.
invitation-title = Join { $workspace }
invitation-lead = You will be signed in as { $email }, with the role { $role }.
invitation-accept = Accept invitation
invitation-spent = The invitation has been accepted, withdrawn or replaced, or its 7 days have passed. If you are not a member yet, ask for a new one.

## The event log

events-title = Events
events-lead =
    { $days ->
        [one] Find an event of the last day, and see what became of it at each endpoint.
       *[other] Find an event of the last { $days } days, and see what became of it at each endpoint.
    }
events-list = Event log
events-none-title = No events yet
events-none = They appear here as they happen.
events-unrouted = An event that no endpoint was to get is not kept.
events-no-match-title = No event matches
events-show-all = Show all events
events-search-further = Search further back
events-back = Back to the events
column-subject = Subject
column-outcome = What happened
event-gone-title = This event is not in the log
event-gone = It may be too old, or belong to another workspace.
event-no-endpoints-title = It was sent to no endpoint
event-no-endpoints = None of this workspace’s present endpoints was to get it.
event-skipped = Not sent
skipped-created_later = The endpoint was added after this event.
skipped-other_environment = The endpoint is for the other environment.
skipped-not_subscribed = The endpoint was not subscribed to this type.
skipped-endpoint_disabled = The endpoint was paused or switched off.
skipped-other_channel = The event was in none of the endpoint’s channels.
skipped-filtered = The event’s data did not match the endpoint’s filter.
skipped-changed = The endpoint has been changed since then.
event-send = Send to this endpoint
done-event-queued = The event was queued. Its outcome is shown below.

## Erasure

erase = Erase
erase-subject = Erase a subject
erase-subject-title = Erase every event about a subject?
erase-subject-hint = The ID that the list shows as Subject, such as a customer’s. It must match exactly.
erase-event-title = Erase this event?
erase-what = What to erase
erase-only-this = Only this event
erase-all-about = Every event about { $subject }
erase-warning = Bodies and captured responses are removed, and pending deliveries are cancelled. The rows stay in the logs. This cannot be undone.
erase-batch = A batch is erased whole, so any other entries in it are erased too, even if they have not been delivered.
erase-confirm = Erase for good
done-erased = The erasure is complete.
done-erasing = The erasure has started, and goes on in the background.
done-nothing-erased = No event was erased: none matches, or those that do had been erased already.
event-erased = Erased
event-erased-body = This event’s body has been erased, and so have the responses to it.

## Activity

activity-title = Activity
activity-lead = Who changed what in this workspace, over the last year.
activity-list = Changes
activity-none-title = No activity yet
activity-none = Changes, redeliveries and erasures are listed here.
activity-fields = Changed: { $fields }
activity-since = Events since { $time }
activity-until = Until { $time }
column-change = Change
column-actor = By
column-when = When
actor-member = Member
actor-guest = Signed in from the app
actor-key = API key
actor-operator = The service’s operator
actor-system = Automatic
action-endpoint-created = Created the endpoint “{ $name }”
action-endpoint-updated = Edited the endpoint “{ $name }”
action-endpoint-paused = Paused the endpoint “{ $name }”
action-endpoint-enabled = Enabled the endpoint “{ $name }”
action-endpoint-disabled = Switched off the endpoint “{ $name }” for failing
action-endpoint-deleted = Deleted the endpoint “{ $name }”
action-secret-rotated = Rotated the secret of “{ $name }”
action-delivery-retried = Retried a delivery to “{ $name }”
action-delivery-skipped = Skipped a delivery to “{ $name }”
action-event-redelivered = Sent an event to “{ $name }”
action-recovery-started = Started a recovery for “{ $name }”
action-recovery-cancelled = Cancelled a recovery for “{ $name }”
action-event-erased = Erased an event
action-response-erased = Erased a response of { $name }
action-subject-erased = Erased the events about a subject
action-retention-set =
    { $days ->
        [one] Set the retention to { $days } day
       *[other] Set the retention to { $days } days
    }
action-retention-changed = Reset the retention to its default
action-key-created = Created the API key “{ $name }”
action-key-revoked = Revoked the API key “{ $name }”
action-member-added = Added { $name }, with the role { $role }
action-member-updated = Gave { $name } the role { $role }
action-member-removed = Removed { $name }
action-invitation-created = Invited { $name }, with the role { $role }
action-invitation-revoked = Revoked the invitation of { $name }
