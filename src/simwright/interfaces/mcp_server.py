"""The MCP server. It lists and calls the tools, each call in a thread of its own."""

import base64
import hmac
import logging
import os
import secrets
import socket
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import anyio
import mcp_types as types
from mcp.server import Server
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.stdio import stdio_server

from simwright import __version__
from simwright.core.errors import InputError
from simwright.store.secrets import register
from simwright.store.settings import load_settings, settings_file
from simwright.store.workspace import Workspace
from simwright.tools import INSTRUCTIONS, Toolbox

HOST = "127.0.0.1"


def _warm_up() -> None:
    import_module("simwright.tools.actions").registry.domains()


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text)


def build(workspace: Path | None, allow: Sequence[Path] = ()) -> Server:
    if absent := [folder for folder in allow if not folder.expanduser().is_dir()]:
        raise InputError(f"{absent[0]} is not a folder.")
    allowed = [folder.expanduser().resolve() for folder in (*allow, *load_settings().allowed_folders)]
    tools, warm = Toolbox(Workspace(workspace, allowed=allowed)).tools, threading.Timer(0.1, _warm_up)
    warm.daemon = True
    warm.start()  # the first reply needs none of it, and the first call all

    async def list_tools(*_: Any) -> types.ListToolsResult:
        def listed(tool: Any) -> types.Tool:
            hints = types.ToolAnnotations(read_only_hint=True) if tool.takes.reads_only else None
            return types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints)

        return types.ListToolsResult(tools=list(map(listed, tools.values())))

    async def call_tool(context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        def progress(done: float, total: float | None, text: str) -> None:
            anyio.from_thread.run(context.session.report_progress, done, total, text)

        def work() -> Any:
            warm.join()  # two threads that import the same modules can deadlock
            if call.name not in tools:
                raise InputError(f"There is no tool '{call.name[:60]}'. The tools are: {', '.join(tools)}.")
            return tools[call.name].call(call.arguments or {}, progress)

        try:
            # A limiter of its own, so that no number of waiting calls holds up another.
            reply = await anyio.to_thread.run_sync(work, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))
        except InputError as error:
            return types.CallToolResult(content=[_text(str(error))], is_error=True)
        except Exception as error:
            logging.getLogger("simwright").exception("The tool %s failed", call.name)
            text = f"Simwright itself failed ({type(error).__name__}). The server's log has the details."
            return types.CallToolResult(content=[_text(text)], is_error=True)
        images = [base64.b64encode(reply.png).decode()] if reply.png else []
        pictures = [types.ImageContent(type="image", data=data, mime_type="image/png") for data in images]
        return types.CallToolResult(content=[_text(reply.text), *pictures])

    return Server(
        "simwright", version=__version__, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )


def serve_stdio(server: Server) -> None:
    async def serve() -> None:
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    anyio.run(serve)
    os._exit(0)  # a call that is still waiting has nobody to answer, and campaigns have drivers of their own


def token() -> tuple[str, str]:
    """The bearer token, and where it is kept. It is made once, so that clients outlast a restart."""
    if given := os.environ.get("SIMWRIGHT_TOKEN"):
        return given, "SIMWRIGHT_TOKEN"
    path = settings_file().with_name("token")
    if not path.exists() or not path.read_text().strip():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        path.write_text(secrets.token_urlsafe(32))
    return path.read_text().strip(), str(path)


class _Bearer:
    def __init__(self, expected: str) -> None:
        self._expected = expected.encode()

    async def verify_token(self, token: str) -> AccessToken | None:
        return (
            AccessToken(token=token, client_id="local", scopes=[])
            if hmac.compare_digest(token.encode(), self._expected)
            else None
        )


def http_app(server: Server, expected: str) -> Any:
    """For a loopback host the SDK refuses any other Host or Origin."""
    register(expected)
    auth = AuthSettings.model_validate({"issuer_url": f"http://{HOST}", "resource_server_url": None})
    return server.streamable_http_app(host=HOST, auth=auth, token_verifier=_Bearer(expected))


def serve_http(server: Server, port: int) -> None:
    import uvicorn

    expected, place = token()
    try:
        listening = socket.create_server((HOST, port))
    except (OSError, OverflowError):
        raise InputError(f"Port {port} is in use or not allowed. Choose another with --port.") from None
    print(
        f"Serving http://{HOST}:{listening.getsockname()[1]}/mcp. Its bearer token is in {place}.",
        file=sys.stderr,
        flush=True,
    )
    config = uvicorn.Config(http_app(server, expected), log_level="warning", timeout_graceful_shutdown=1)
    uvicorn.Server(config).run([listening])
