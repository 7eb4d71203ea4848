warpglass_part(tools_setup USES warpglass::simt)
warpglass_embed(tools_setup warpglass::setup::pytorch_files pytorch.txt warpglass_notice.py)
