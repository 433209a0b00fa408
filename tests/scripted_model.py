"""A server that speaks OpenAI's and Anthropic's protocols, and gives the replies that a test has written."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _openai(tool, arguments):
    call = {"id": "1", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    choice = {"index": 0, "finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": [call]}}
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    return {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}


def _anthropic(tool, arguments):
    content = [{"type": "tool_use", "id": "1", "name": tool, "input": arguments}]
    message = {"id": "1", "type": "message", "role": "assistant", "model": "m", "content": content}
    return message | {"stop_reason": "tool_use", "usage": {"input_tokens": 1000, "output_tokens": 100}}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"headers": dict(self.headers)})
        reply = self.server.replies.pop(0) if self.server.replies else 400
        reply = reply(request) if callable(reply) else reply
        status, body = 200, reply
        if isinstance(reply, float):
            return time.sleep(reply)
        if isinstance(reply, int):
            status, body = reply, json.dumps({"error": {"message": f"refused with {dict(self.headers)}"}})
        elif not isinstance(reply, str):
            tool, arguments = reply if isinstance(reply, tuple) else ("final_result", reply)
            body = json.dumps((_anthropic if "/messages" in self.path else _openai)(tool, arguments))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After", "0.05")
        self.end_headers()
        self.wfile.write(body.encode())


@contextmanager
def serving():
    """A reply is the final result, a tool with its arguments, an HTTP status, raw text, or seconds of silence."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.replies, server.requests, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
