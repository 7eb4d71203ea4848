/* Build files name this library, and all that they need of it is in the runtime. */
INPUT(-lcudart)
