"""Does the network see number as people do?"""
