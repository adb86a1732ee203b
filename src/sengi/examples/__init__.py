"""The bundled jobs. They are ordinary programs on the public interface, so copy and change them freely."""
