"""The serving side of the A2A protocol: other systems give tasks to our agents."""

import os

# The SDK's own spans record exceptions, whose text can quote a message. It reads this when it is first imported.
os.environ.setdefault("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")
