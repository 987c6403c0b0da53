"""What `bellmark show` draws. Students have this code, so every answer in a picture is their own, or a stored number."""
