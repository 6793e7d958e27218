"""collector.py FILE PID: prints a port, and appends each POST's body to FILE for as long as process PID lives."""

import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        with Path(sys.argv[1]).open("ab") as spans:
            spans.write(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()


with HTTPServer(("127.0.0.1", 0), Handler) as server:
    server.timeout = 0.5
    print(server.server_port, flush=True)
    while Path("/proc", sys.argv[2]).exists():
        server.handle_request()
