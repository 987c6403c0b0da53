"""What `bellmark show` draws. Students have this code, so each answer in a picture is their own or a stored one."""
