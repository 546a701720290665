"""An HTTP server on loopback whose answers a test writes."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(respond):
    """`respond(path, json_body)` gives a status, a body, and optionally headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body, *headers = respond(self.path, json.loads(sent) if sent else None)
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            with suppress(ConnectionError):  # a client that timed out has gone
                self.send_response(status)
                for name, value in (headers or [{"Content-Type": "application/json"}])[0].items():
                    self.send_header(name, value)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def completion(text, logprobs=None):
    """A status and body, as OpenAI's chat completions send them."""
    message = {"role": "assistant", "content": text}
    choice = {"index": 0, "finish_reason": "stop", "message": message, "logprobs": logprobs}
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}
    return 200, {"id": "c", "object": "chat.completion", "choices": [choice], "usage": usage}


def scripted(replies, wrap):
    """A server's `respond`, and the list of the bodies that it receives."""
    replies, bodies = iter(replies), []

    def respond(_, body):
        bodies.append(body)
        reply = next(replies)
        return wrap(reply if isinstance(reply, str) else json.dumps(reply))

    return respond, bodies
