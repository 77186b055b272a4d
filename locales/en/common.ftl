## Languages and dates

language-name = English
date-time = { month } { $day }, { $year }, { $clock }
month =
    { $month ->
        [1] Jan
        [2] Feb
        [3] Mar
        [4] Apr
        [5] May
        [6] Jun
        [7] Jul
        [8] Aug
        [9] Sep
        [10] Oct
        [11] Nov
       *[12] Dec
    }

## What went wrong with a delivery, and what to do about it

error-http_status = The endpoint answered HTTP { $status }.
remedy-http_status =
    { $kind ->
        [refused] Check that your handler uses the current signing secret, and that no login or firewall stands in front of it.
        [missing] Check the URL’s path, and that your server accepts POST requests there.
        [busy] Your server asked for fewer requests. Set a rate limit on this endpoint, or raise the server’s own.
        [server] Your server failed while handling the request. Look at its logs around that time.
       *[other] Your handler must answer with a 2xx status once it has accepted the event.
    }
error-redirect = The endpoint answered with a redirect (HTTP { $status }).
remedy-redirect = Redirects are never followed. Change the URL to the final address; a missing “www” or final slash is the usual cause.
error-timeout = The endpoint did not answer in time.
remedy-timeout = Answer as soon as the event is stored, and do slow work afterwards.
error-dns = The host name could not be found.
remedy-dns = Check the spelling of the URL, and that the name has a public A or AAAA record.
error-connect = The connection could not be made.
remedy-connect = Check that your server is running, and that its port is open to the internet.
error-tls = The secure connection could not be set up.
remedy-tls = Check that the certificate has not expired, names this host, and is served with its whole chain.
error-blocked_address = The host points to a private or reserved address.
remedy-blocked_address = Every address of the host must be public. Correct its DNS records, or use another URL.
error-bad_response = The connection closed with no valid HTTP answer.
remedy-bad_response = Check that your handler does not crash, and that any proxy in front of it speaks HTTP/1.1.
error-endpoint_disabled = The endpoint was paused or switched off before this was delivered.
remedy-endpoint_disabled = Once the endpoint is enabled, redeliver it.
error-unsubscribed = The endpoint’s types, channels or filter no longer take this event.
remedy-unsubscribed = Redeliver it if you still want it.
error-retry_window_expired = No attempt succeeded before the time for retries ran out.
remedy-retry_window_expired = Fix the problem that its attempts show, then redeliver it.
error-erased = The event was erased before this was delivered.
remedy-erased = It can no longer be sent. Activity shows who erased it.
error-skipped = Someone skipped this delivery.
remedy-skipped = Redeliver it if you still want it. It then arrives out of order.
error-template_too_large = The template made too large a body of this event, so nothing was sent.
remedy-template_too_large = Make the template use less of the data, then redeliver it.

## The same, where the exact cause is known

error-name_not_found = The host name does not exist, or has no address.
remedy-name_not_found = Check the spelling of the URL, and that the name has a public A or AAAA record.
error-dns_timeout = The host’s name servers did not answer.
remedy-dns_timeout = Check that the domain’s name servers are running and open to the internet.
error-dns_failure = The host’s name servers answered with an error.
remedy-dns_failure = Check the domain’s delegation and its DNSSEC records.
error-connection_refused = The connection was refused.
remedy-connection_refused = Check that your server is running, and that it listens on the URL’s port.
error-connection_timeout = The host did not answer the request to connect.
remedy-connection_timeout = Check that no firewall drops connections from the internet, and that your server is not overloaded.
error-connection_reset = The server closed the connection without answering.
remedy-connection_reset = Check that your handler does not crash, and that no proxy or firewall cuts the connection.
error-host_unreachable = There is no route to the host.
remedy-host_unreachable = Check that its DNS records have the right addresses, and that one of them is IPv4.
error-certificate_expired = The certificate has expired.
remedy-certificate_expired = Renew the certificate, and have your server load the new one.
error-certificate_not_yet_valid = The certificate is not valid yet.
remedy-certificate_not_yet_valid = Serve a certificate whose start date has passed.
error-certificate_wrong_name = The certificate is for another host name.
remedy-certificate_wrong_name = Serve a certificate that names this host, or use a name in the URL that it covers.
error-certificate_untrusted = The certificate is not from a trusted authority.
remedy-certificate_untrusted = Serve a certificate from a public authority with its whole chain, or add your own authority to the endpoint under Certificates.
error-client_certificate_required = The server asks for a client certificate.
remedy-client_certificate_required = Edit the endpoint, and add a certificate and its key under Certificates.
error-client_certificate_refused = The server refused the client certificate.
remedy-client_certificate_refused = Check that it has not expired, and that your server trusts the authority that issued it.
error-no_shared_cipher = The server offers no cipher that we support.
remedy-no_shared_cipher = Enable TLS 1.3, or TLS 1.2 with ECDHE and AES-GCM or ChaCha20. CBC ciphers are not supported.
error-tls_version_unsupported = The server’s version of TLS is too old.
remedy-tls_version_unsupported = Enable TLS 1.2 or 1.3.
error-not_tls = The server does not speak TLS on this port.
remedy-not_tls = Use the port that serves HTTPS, which is usually 443.
error-not_http = The server’s answer was not HTTP.
remedy-not_http = Check the URL’s port, and that your server speaks HTTP/1.1.
error-token_url_blocked = The token URL points to a private or reserved address.
remedy-token_url_blocked = Every address of its host must be public. Correct its DNS records, or use another token URL.
error-token_url_unreachable = The token server could not be reached, or did not answer in time.
remedy-token_url_unreachable = Check the token URL, and that its server is running, open to the internet and has a valid certificate.
error-token_refused = The token server refused to give a token.
remedy-token_refused = Check the client ID, secret, scopes and audience. The client must be allowed the client credentials grant, with Basic authentication.
error-token_server_error = The token server failed, or is limiting requests.
remedy-token_server_error = Check its status and its logs. Each retry asks it again.
error-token_unreadable = The token server’s answer had no token.
remedy-token_unreadable = The token URL must answer a POST with JSON that has an access_token. Redirects are not followed.

## Why an endpoint was switched off

off-failing = Switched off: no delivery has succeeded since { $time }
off-exhausted = Switched off: several deliveries in a row ran out of attempts, starting { $time }
off-gone = Switched off: the endpoint said that it is gone for good

## Why a request was refused

reason-other = That could not be done. Reload the page and try again.
reason-not-an-admin = Only the workspace’s owners and admins can do this.
reason-not-an-owner = Only an owner can make, change or remove an owner.
reason-last-owner = A workspace must keep at least one owner. Make someone else an owner first.
reason-already-a-member = This person is already a member.
reason-too-many-invitations = A workspace can have at most { $max } open invitations. Revoke one first.
reason-webhooks-unavailable = Outgoing webhooks are not available right now, so nothing was changed.
reason-secret-not-readable = A secret is shown only once. Rotate it to get a new one.
reason-not-found = That no longer exists.
reason-already-submitted = This form had already been sent, so nothing more was done. A secret is shown only once. If you missed it, rotate the secret, or make the key or invitation again.
reason-endpoint-disabled = The endpoint is not enabled. Enable it first.
reason-read-only = You can see these settings, but not change them.
reason-turned-off = This is not managed here. Look for it in the app that you came from.
reason-stale-revision = Someone else changed this endpoint while you were editing, so nothing was saved. The rest of the page shows it as it is now. Save again to use what you entered here.
reason-not-pending = That delivery has ended in the meantime, so nothing was done.
reason-erased = That event has been erased, so it cannot be sent.
reason-not-for-endpoint = That event cannot be sent to this endpoint.
reason-too-many-endpoints = A workspace can have at most { $max } endpoints. Delete one first.
reason-unavailable = The service is busy or unavailable. Try again in a moment.
reason-too-many-requests = This workspace is making too many requests at once. Try again in a moment.
reason-too-many-recoveries = This endpoint already has { $max } recoveries running. Wait for one to end.
reason-too-large = A form can hold at most { $limit }, so nothing was changed.
reason-internal = Something went wrong on our side. Try again in a moment.
reason-unknown-event-type = “{ $name }” is not an event type of this workspace.
reason-required = Fill in this field.
reason-too-long = Use at most { $max } characters.
reason-too-many = Give at most { $max }.
reason-out-of-range = Enter a whole number from { $min } to { $max }.
reason-not-one-of = Choose one of the options that are offered.
reason-control-character = Remove the tabs, line breaks or other invisible characters.
reason-bad-cursor = This link does not lead to a page of the list.
reason-bad-time = Enter a date and a time.
reason-in-the-future = Choose a time in the past.
reason-before-since = Choose an end that is not before the start.
reason-bad-email = Enter an email address, such as name@example.com.
reason-bad-url = Enter a URL, such as https://example.com/webhooks.
reason-url-not-https = The URL must start with https://.
reason-url-has-credentials = Remove the user name and password from the URL. Enter them under Authentication instead.
reason-url-has-fragment = Remove the “#” and what follows it.
reason-url-blocked = This address is private or reserved. Use a public one.
reason-no-events = Choose at least one event.
reason-live-only = “{ $name }” is never sent to a test endpoint.
reason-no-scopes = Choose at least one scope.
reason-bad-secret = A secret is whsec_ followed by 24 to 64 bytes in standard base64.
reason-bad-long-secret = A secret is whsec_ followed by 24 to { $max } bytes in standard base64.
reason-bad-text-secret = A secret is 8 to 256 characters, with no tabs or line breaks.
reason-bad-header-name = “{ $name }” is not a valid header name. Use letters, digits and hyphens.
reason-bad-header-value = The value of “{ $name }” can have only plain ASCII characters.
reason-header-for-other-host = Enter the value of “{ $name }” again. Stored values are not sent to another host.
reason-missing-header-value = Enter a value for “{ $name }”.
reason-repeated-header = “{ $name }” is there twice.
reason-reserved-header = “{ $name }” is set automatically, and cannot be replaced.
reason-too-many-bytes = Use at most { $max } bytes.
reason-bad-channel = “{ $name }” is not a valid channel. Use up to 128 characters.
reason-not-json = This is not valid JSON. See line { $line }, column { $column }.
reason-not-an-object = Write a JSON object, between braces.
reason-too-deep = Nest at most { $max } objects.
reason-unknown-operator = “{ $name }” is not an operator.
reason-bad-operand = “{ $name }” cannot take the kind of value that it has here.
reason-bad-placeholder = The placeholder at line { $line }, column { $column } is not known, or is not closed.
reason-body-too-large = For this event the body would be over { $max } bytes, and would not be sent.
reason-not-texts = Write a JSON object whose values are all texts.
reason-has-colon = A user name cannot have a colon.
reason-bad-scope = A scope can have only plain ASCII characters, and no quotes.
reason-credential-for-other-host = Enter this again, or remove it. What is stored is not used with another host.
reason-two-authorizations = Remove the custom Authorization header, or choose None.
reason-tls-without-https = Certificates need a URL that starts with https://.
reason-bad-certificate = Paste a certificate as PEM, with its BEGIN and END lines.
reason-bad-private-key = Paste an RSA, ECDSA or Ed25519 private key as PEM, with no passphrase.
reason-key-mismatch = This key does not belong to the first certificate above.
