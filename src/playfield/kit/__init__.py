"""What games are built from: the Game base, compiling, geometry, rays, random numbers and drawing."""
