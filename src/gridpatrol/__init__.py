"""gridpatrol"""
