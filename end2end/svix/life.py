"""A customer's whole life through Svix's Python library. It prints each request that the library made.

Usage: life.py URL OPERATOR_KEY
"""

import json
import logging
import sys
import threading
import time
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import urlopen

from svix import api, models
from svix.exceptions import HttpError, HTTPValidationError, WebhookVerificationError
from svix.webhooks import Webhook

URL, OPERATOR_KEY = sys.argv[1:]
APP = "globex"


class Receiver(BaseHTTPRequestHandler):
    status = 200
    received = []

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.send_response(Receiver.status)
        self.send_header("content-length", "2")
        self.end_headers()
        self.wfile.write(b"ok")
        Receiver.received.append((body, {name.lower(): value for name, value in self.headers.items()}))

    def log_message(self, *_):
        pass


class RequestLog(logging.Handler):
    def emit(self, record):
        method, url, _, status, _ = record.args
        print(method, url, status)


def client(token):
    return api.Svix(token, api.SvixOptions(server_url=URL))


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def refusal(kind, call, *arguments):
    try:
        call(*arguments)
    except kind as error:
        return error
    raise AssertionError(f"{call} was not refused")


def code(call, *arguments):
    error = refusal(HttpError, call, *arguments)
    return error.status_code, error.code


def verified(count, secret):
    eventually(lambda: len(Receiver.received) >= count)
    body, headers = Receiver.received[count - 1]
    Webhook(secret).verify(body, {name: value for name, value in headers.items() if name.startswith("svix-")})
    return headers["svix-id"], json.loads(body), headers["x-team"]


def ids(page):
    return [row.id for row in page.data]


def send(total, channel="eu", library=None):
    message = models.MessageIn(event_type="order.shipped", payload={"total": total}, event_id=f"or_{total}", channels=[channel])
    return (library or svix).message.create(APP, message)


def attempts_of(message):
    return svix.message_attempt.list_by_msg(APP, message.id, api.MessageAttemptListByMsgOptions(with_content=True)).data


logging.getLogger("httpx").setLevel(logging.INFO)
logging.getLogger("httpx").addHandler(RequestLog())
receiver = ThreadingHTTPServer(("127.0.0.1", 0), Receiver)
threading.Thread(target=receiver.serve_forever, daemon=True).start()
receiver_url = f"http://127.0.0.1:{receiver.server_port}/"
svix, began = client(OPERATOR_KEY), datetime.now(timezone.utc)
svix.health.get()

schemas = {"1": {"type": "object", "examples": [{"total": 0}]}}
shipped = models.EventTypeIn(name="order.shipped", description="Shipped", schemas=schemas)
assert svix.event_type.create(shipped).schemas == schemas
assert code(svix.event_type.create, shipped) == (409, "event_type_exists")
svix.event_type.upsert("order.lost", models.EventTypeUpsertIn(description="Lost"))
assert svix.event_type.patch("order.lost", models.EventTypePatch(deprecated=True)).description == "Lost"
svix.event_type.delete("order.lost")
assert svix.event_type.get("order.lost").archived
assert [row.name for row in svix.event_type.list().data if row.name.startswith("order.")] == ["order.shipped"]

app = svix.application.get_or_create(models.ApplicationIn(name="Globex", uid=APP))
assert svix.application.get_or_create(models.ApplicationIn(name="Other", uid=APP)) == app
assert code(svix.application.create, models.ApplicationIn(name="Other", uid=APP)) == (409, "conflict")
svix.application.upsert(app.id, models.ApplicationIn(name="Globex Ltd", uid=APP, throttle_rate=100))
svix.application.patch(APP, models.ApplicationPatch(metadata={"plan": "pro"}))
changed = svix.application.get(APP)
assert (changed.name, changed.throttle_rate, changed.metadata) == ("Globex Ltd", 100, {"plan": "pro"})
assert app.id in ids(svix.application.list())

fields = dict(url=receiver_url, uid="main", event_types=["order.shipped"], channels=["eu"], headers={"X-Old": "1"})
main = svix.endpoint.create(APP, models.EndpointIn(**fields))
svix.endpoint.set_headers(APP, "main", models.EndpointHeadersIn(headers={"X-Team": "sales", "X-Spare": "1"}))
svix.endpoint.patch_headers(APP, "main", models.EndpointHeadersPatchIn(headers={"Authorization": "a"}, delete_headers=["X-Spare"]))
assert svix.endpoint.get_headers(APP, main.id) == models.EndpointHeadersOut(headers={"X-Team": "sales"}, sensitive=["Authorization"])
patched = svix.endpoint.patch(APP, "main", models.EndpointPatch(description="Warehouse"))
assert svix.endpoint.get(APP, main.id) == patched and (patched.description, patched.channels) == ("Warehouse", ["eu"])
spare = svix.endpoint.upsert(APP, "spare", models.EndpointUpsertIn(url=receiver_url, disabled=True))
assert ids(svix.endpoint.list(APP)) == [spare.id, main.id]
svix.endpoint.delete(APP, "spare")
assert refusal(HTTPValidationError, svix.endpoint.create, APP, models.EndpointIn(url="nowhere")).detail[0].loc == ["body", "url"]

key = svix.endpoint.get_secret(APP, "main").key
unheard, first = send(1, "us"), send(2)
assert verified(1, key) == (first.id, {"total": 2}, "sales")
refusal(WebhookVerificationError, verified, 1, "whsec_" + "A" * 32)
assert code(send, 2) == (409, "conflict")
assert svix.message.get(APP, "or_2", api.MessageGetOptions(with_content=True)).payload == {"total": 2}

svix.message_attempt.resend(APP, first.id, "main")
assert verified(2, key) == (first.id, {"total": 2}, "sales")
eventually(lambda: [(it.trigger_type, it.response) for it in attempts_of(first)] == [(1, "ok"), (0, "ok")])
attempt = attempts_of(first)[0].id
svix.message_attempt.expunge_content(APP, first.id, attempt)
assert svix.message_attempt.get(APP, first.id, attempt).response == ""

# After its second failure, only the recovery can bring it within five minutes.
Receiver.status = 500
failing = send(3)
eventually(lambda: len(attempts_of(failing)) == 2)
assert [it.status for it in svix.message_attempt.list_attempted_destinations(APP, failing.id).data] == [models.MessageStatus.SENDING]
failures = api.MessageAttemptListByEndpointOptions(status=models.MessageStatus.FAIL, after=began, event_types=["order.shipped", "other"])
assert len(svix.message_attempt.list_by_endpoint(APP, "main", failures).data) == 2
Receiver.status = 200
assert svix.endpoint.recover(APP, "main", models.RecoverIn(since=began)).task == models.BackgroundTaskType.ENDPOINT_RECOVER
assert verified(5, key) == (failing.id, {"total": 3}, "sales")
eventually(lambda: svix.endpoint.get_stats(APP, "main").success == 3)
assert ids(svix.message_attempt.list_attempted_messages(APP, "main")) == [failing.id, first.id]

rotated = svix.endpoint.rotate_secret(APP, "main", models.EndpointSecretRotateIn())
example = svix.endpoint.send_example(APP, "main", models.EventExampleIn(event_type="order.shipped"))
assert verified(6, key) == verified(6, rotated.key) == (example.id, {"total": 0}, "sales")

newer = svix.message.list(APP, api.MessageListOptions(limit=2))
older = svix.message.list(APP, api.MessageListOptions(limit=2, iterator=newer.iterator))
assert (ids(newer), newer.done, ids(older), older.done) == ([example.id, failing.id], False, [first.id, unheard.id], True)
assert ids(svix.message.list(APP, api.MessageListOptions(limit=2, iterator=older.prev_iterator))) == ids(newer)
svix.message.expunge_content(APP, first.id)
assert svix.message.get(APP, first.id, api.MessageGetOptions(with_content=True)).payload == {"expired": True}

access = svix.authentication.app_portal_access(APP, models.AppPortalAccessIn())
assert "Globex Ltd" in urlopen(access.url).read().decode()
guest = client(access.token)
assert ids(guest.endpoint.list(APP)) == [main.id]
assert code(send, 4, "eu", guest) == (403, "insufficient access")
guest.authentication.logout()
assert code(guest.endpoint.list, APP) == (401, "authentication_failed")

svix.application.delete(APP)
assert code(send, 4) == (404, "not_found")
