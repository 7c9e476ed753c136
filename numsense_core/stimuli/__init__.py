"""From a design to scenes, and from scenes to images and labels."""
