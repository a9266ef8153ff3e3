"""A file server on loopback, with byte ranges as in RFC 9110, that can drop its connections."""

import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Mirror(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.sent = {}, 0
        self.cuts = []  # For each of the next replies, the bytes after which it breaks off.
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if (content := self.server.files.get(self.path[1:])) is None:
            self.send_error(404)
            return
        tag, size = f'"{zlib.crc32(content)}"', len(content)
        ranged = "Range" in self.headers and self.headers.get("If-Range", tag) == tag
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) if ranged else 0
        if start >= size:
            self.send_error(416)
            return
        self.send_response(206 if ranged else 200)
        if ranged:
            self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
        self.send_header("ETag", tag)
        self.send_header("Content-Length", size - start)
        self.end_headers()
        body = content[start:][: self.server.cuts.pop(0) if self.server.cuts else None]
        self.server.sent += len(body)
        self.wfile.write(body)

    def log_message(self, *_):
        pass
