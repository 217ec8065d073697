"""python -m analysis.images"""

from analysis.extra import require

if __name__ == "__main__":
    require("cv2", "protego", extra="images")
    from analysis.images.cli import main

    main()
