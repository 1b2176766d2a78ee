"""A scripted model that speaks four makers' APIs, and runs one agent against itself.

`python model.py PLAN.json`, inside the network namespace. The plan holds `argv` and `calls`, the tool calls to make
one after another. Each tool's result, as the agent reports it to the model, is written back into the plan's file.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8484  # the namespace is ours alone
DONE = "All done."


class Anthropic:
    @staticmethod
    def results(body):
        blocks = (block for m in body["messages"] if isinstance(m["content"], list) for block in m["content"])
        return [block["content"] for block in blocks if block["type"] == "tool_result"]

    @staticmethod
    def reply(number, tool, arguments):
        if tool:
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock", "content": []}
        return [
            {"type": "message_start", "message": message | {"usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if tool else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]


class Responses:
    @staticmethod
    def results(body):
        return [item["output"] for item in body["input"] if item.get("type", "").endswith("call_output")]

    @staticmethod
    def reply(number, tool, arguments):
        call = {"call_id": f"call_{number}", "name": tool}
        if not tool:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": DONE}]}
        elif isinstance(arguments, str):
            item = call | {"type": "custom_tool_call", "input": arguments}
        else:
            item = call | {"type": "function_call", "arguments": json.dumps(arguments)}
        return [
            {"type": "response.created", "response": {"id": f"resp_{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{number}"}},
        ]


class Chat:
    @staticmethod
    def results(body):
        return [message["content"] for message in body["messages"] if message["role"] == "tool"]

    @staticmethod
    def reply(number, tool, arguments):
        message = {"role": "assistant", "content": "Next." if tool else DONE}
        if tool:
            function = {"name": tool, "arguments": json.dumps(arguments)}
            message["tool_calls"] = [{"id": f"call_{number}", "type": "function", "function": function}]
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if tool else "stop"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        return {"id": f"chat_{number}", "object": "chat.completion", "choices": [choice], "usage": usage}

    @staticmethod
    def streamed(reply):
        choice = reply["choices"][0]
        choice["delta"] = choice.pop("message")
        for call in choice["delta"].get("tool_calls", ()):
            call["index"] = 0
        return [reply | {"object": "chat.completion.chunk"}]


class Gemini:
    @staticmethod
    def results(body):
        parts = (part for content in body["contents"] for part in content["parts"])
        return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]

    @staticmethod
    def reply(number, tool, arguments):
        part = {"functionCall": {"name": tool, "args": arguments}} if tool else {"text": DONE}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


APIS = {"/messages": Anthropic, "/responses": Responses, "/completions": Chat, ":streamGenerateContent": Gemini}


def handler(plan):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            api = next((api for end, api in APIS.items() if self.path.partition("?")[0].endswith(end)), None)
            if api is None:
                return self.send_error(404)
            results, call = api.results(body), (None, None)
            if body.get("tools"):  # not a side request, as for a title
                plan["results"] = max(plan["results"], results, key=len)
                plan["tools"] = body["tools"]
                call = next(iter(plan["calls"][len(results) :]), call)
            reply = api.reply(len(results), *call)
            return self.answer(Chat.streamed(reply) if api is Chat and body.get("stream") else reply)

        def answer(self, reply):
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream" if isinstance(reply, list) else "application/json")
            self.end_headers()
            if isinstance(reply, dict):
                self.wfile.write(json.dumps(reply).encode())
                return
            for event in reply:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_):
            pass

    return Handler


def main(file):
    plan = json.loads(file.read_text()) | {"results": []}
    with ThreadingHTTPServer(("127.0.0.1", PORT), handler(plan)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        status = subprocess.run(plan["argv"]).returncode
    file.write_text(json.dumps(plan))
    return status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
