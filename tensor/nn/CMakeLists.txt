warpglass_part(tensor_nn USES tensor_ops)
