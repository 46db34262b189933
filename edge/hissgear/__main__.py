from hissgear.cli import main

main()
