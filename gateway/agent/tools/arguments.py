from gateway.outbound.tool_arguments import spelled

__all__ = ["spelled"]
