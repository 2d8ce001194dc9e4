"""Talking to `rewc lsp` over pipes, as an editor does."""

import json
import queue
import re
import subprocess
import threading
from itertools import count

from support.command import REWC, environment


class Editor:
    """A place in a text is named by a piece of it, in which `^` is the cursor."""

    def __init__(self, *flags, cwd=None, capabilities=None, command=REWC):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(
            [*command, "lsp", *map(str, flags)], cwd=cwd, env=environment(), **pipes
        )
        self.texts, self.versions, self.unread = {}, {}, []
        self._numbers, self._messages = count(1), queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()
        self.initialized = self.request(
            "initialize", capabilities=capabilities or {}, processId=None, rootUri=None
        )
        self.notify("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        with self.process:
            try:
                if not any(failure):
                    self.request("shutdown")
                    self.notify("exit")
                    assert self.process.wait(60) == 0
                    assert self.process.stderr.read().decode() == ""  # It ends once the workers have.
            finally:
                self.process.kill()

    def notify(self, method, **params):
        self._send({"method": method} | ({} if method == "exit" else {"params": params}))

    def request(self, method, **params):
        self._send(
            {"id": (number := next(self._numbers)), "method": method} | ({"params": params} if params else {})
        )
        answer = self.await_message(lambda message: message.get("id") == number and "method" not in message)
        assert "error" not in answer, answer
        return answer["result"]

    def await_message(self, is_wanted):
        while not (wanted := [message for message in self.unread if is_wanted(message)]):
            self.unread.append(self._messages.get(timeout=120))
            assert self.unread[-1], "the server has ended"
        self.unread.remove(wanted[0])
        return wanted[0]

    def write(self, uri, text):
        """Open a text, or change it."""
        document = {"uri": uri, "version": (version := next(self._numbers))}
        if uri in self.texts:
            self.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])
        else:
            self.notify("textDocument/didOpen", textDocument={**document, "languageId": "rew", "text": text})
        self.texts[uri], self.versions[uri] = text, version

    def close(self, uri):
        self.notify("textDocument/didClose", textDocument={"uri": uri})
        del self.texts[uri]

    def diagnostics(self, uri, count=None):
        """The next that are published for the latest text, or the next of which there are so many."""

        def is_wanted(message):
            params = message["params"] if message.get("method") == "textDocument/publishDiagnostics" else {}
            is_latest = (params.get("uri"), params.get("version")) == (uri, self.versions[uri])
            return is_latest and count in (None, len(params["diagnostics"]))

        return self.await_message(is_wanted)["params"]["diagnostics"]

    def hover(self, uri, place):
        found = self._ask("textDocument/hover", uri, place)
        return found and re.sub(r"```(rew)?\n?", "", found["contents"]["value"]).strip()

    def definition(self, uri, place):
        return self._ask("textDocument/definition", uri, place)

    def _ask(self, method, uri, place):
        return self.request(method, textDocument={"uri": uri}, position=position(self.texts[uri], place))

    def _send(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _read(self):
        output = self.process.stdout
        while header := b"".join(iter(lambda: output.readline().strip(), b"")):
            self._messages.put(json.loads(output.read(int(re.search(rb"Length: (\d+)", header)[1]))))
        self._messages.put(None)


def position(text, place):
    lines = re.split(r"\r\n|\r|\n", text[: text.index(place.replace("^", "")) + place.index("^")])
    return {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le", "surrogatepass")) // 2}
