"""The MCP server's start, the size of its tool list, and a status call while every core is busy."""

import json
import statistics
import tempfile
import time

import anyio
import mcp
from measure import COMMAND

HEAVY = "grain growth, 3000 grains in a 10 um box for 40000 ns at 500, 550, 600 and 650 K"


async def main(workspace: str) -> None:
    server = mcp.StdioServerParameters(command=COMMAND, args=["mcp", "--workspace", workspace])
    started = time.perf_counter()
    async with mcp.Client(server) as client:
        tools = (await client.list_tools()).tools
        print(f"Start to the tool list: {time.perf_counter() - started:.2f} s")
        await client.call_tool("describe", {})
        print(f"Start to the first tool's reply: {time.perf_counter() - started:.2f} s")
        listed = json.dumps([tool.model_dump(exclude_none=True, by_alias=True) for tool in tools])
        print(f"{len(tools)} tools; with the instructions, {len(listed + client.instructions):,} characters")
        await client.call_tool("run", {"request": HEAVY, "wait": 3})
        times = []
        for _ in range(50):
            started = time.perf_counter()
            reply = await client.call_tool("status", {"id": "last"})
            times.append(1000 * (time.perf_counter() - started))
            await anyio.sleep(0.05)
        status = json.loads(reply.content[0].text)["status"]
        print(f"Status while {status}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
        await client.call_tool("manage", {"id": "last", "action": "cancel"})


with tempfile.TemporaryDirectory() as scratch:
    anyio.run(main, scratch)
