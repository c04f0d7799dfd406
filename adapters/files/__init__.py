"""The bytes of an attachment to text that the gates can screen."""
