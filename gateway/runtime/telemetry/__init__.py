"""What each step of a message did and took, for admins and their tools. None of it holds what anyone wrote."""
