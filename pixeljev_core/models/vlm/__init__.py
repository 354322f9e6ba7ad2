"""The vision-language model, read at its first answer token."""
