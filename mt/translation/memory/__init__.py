"""Translation memories: reusing what people have approved."""
