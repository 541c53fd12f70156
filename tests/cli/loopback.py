"""A stand-in for the Hugging Face Hub, and a proxy, both on loopback."""

import base64
import hashlib
import http.client
import json
import re
import ssl
import threading
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

# The variables that would lead a client to another server, token or cache.
HUB_SETTING = re.compile(r"HF_.*|HUGGING.*|KERNELS_CACHE|.*_PROXY", re.IGNORECASE)
Request = namedtuple("Request", "path file authorization method")


def digest(data):
    return base64.b64encode(hashlib.sha256(data).digest()).decode()


def with_metadata(files):
    listed = {name: digest(data) for name, data in files.items()}
    metadata = {"digest": {"algorithm": "sha256", "files": listed}}
    return files | {"metadata.json": json.dumps(metadata).encode()}


def reply(status, headers=None, body=b""):
    """An answer: a function of the connection's handler."""

    def send(handler):
        handler.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            if value is not None:
                handler.send_header(name, str(value))
        handler.end_headers()
        if handler.command != "HEAD":
            handler.wfile.write(body)

    return send


class Server(ThreadingHTTPServer):
    """Keeps a log in `requests`. `script[file]` lists answers to give before the usual one."""

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.requests = []
        self.script = {}
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose here."""

    def files_requested(self):
        """Since the last call."""
        files, self.requests = [request.file for request in self.requests], []
        return files


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        file = urlsplit(self.path).path.rpartition("/")[2]
        request = Request(self.path, file, self.headers["Authorization"], self.command)
        self.server.requests.append(request)
        scripted = self.server.script.get(file)
        (scripted.pop(0) if scripted else self.server.answer(self.path))(self)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Hub(Server):
    def __init__(self, certificate=None):
        self.revisions = {}
        super().__init__(certificate)

    def publish(self, repository, files, revision="v1"):
        """A package's `files` are those of build/webgpu. Returns the commit."""
        commit = hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()
        for name in (revision, commit):
            self.revisions[repository, name] = commit, files
        return commit

    def answer(self, path):
        match [unquote(part) for part in path.split("/")]:
            case ["", "kernels", owner, name, "resolve", revision, "build", "webgpu", file]:
                pass
            case ["", owner, name, "resolve", revision, *parts]:
                file = "/".join(parts)
            case _:
                return reply(400)
        repository = f"{owner}/{name}"
        if all(known != repository for known, _ in self.revisions):
            return reply(401, {"X-Error-Code": "RepoNotFound"})
        if (repository, revision) not in self.revisions:
            return reply(404, {"X-Error-Code": "RevisionNotFound"})
        commit, files = self.revisions[repository, revision]
        if file not in files:
            return reply(404, {"X-Error-Code": "EntryNotFound"})
        git_hash = hashlib.sha1(b"blob %d\0" % len(files[file]) + files[file]).hexdigest()
        return reply(200, {"X-Repo-Commit": commit, "ETag": f'"{git_hash}"'}, files[file])


class Proxy(Server):
    """Forwards to one Hub, whatever host a request names."""

    def __init__(self, hub):
        self.hub = hub
        super().__init__()

    def answer(self, url):
        connection = http.client.HTTPConnection(*self.hub.server_address)
        connection.request("GET", urlsplit(url).path)
        response = connection.getresponse()
        return reply(response.status, dict(response.getheaders()), response.read())
