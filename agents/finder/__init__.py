"""The networks that find pieces in a picture and trace their edges, and their training."""
