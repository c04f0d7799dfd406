from gateway.outbound.tool_arguments import restored, spelled

__all__ = ["restored", "spelled"]
