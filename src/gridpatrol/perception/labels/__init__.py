"""Reading labels as annotation tools write them."""
