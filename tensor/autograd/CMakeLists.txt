warpglass_part(tensor_autograd USES tensor_backend Boost::headers)
