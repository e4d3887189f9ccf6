"""An MCP server with one tool, which notes each call in the file `calls`."""

from pathlib import Path

from mcp.server.mcpserver import MCPServer

server = MCPServer("weather", log_level="ERROR")


@server.tool(structured_output=False)
def get_weather(city: str) -> str:
    """Get the weather in a city"""
    with Path("calls").open("a") as calls:
        print(city, file=calls)
    return f"It is sunny in {city}, and 21 degrees."


server.run()
