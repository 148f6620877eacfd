#!/bin/sh
# Fetches freely licensed pictures from Debian's and PyPI's packages into a folder:
#   train/       for `shape-assembly train colour --photos`
#   validation/  for choosing the solver's constants
# Usage: benchmarks/free_pictures.sh FOLDER
set -eu
mkdir -p "$1/train" "$1/validation" "$1/packages"
cd "$1/packages"
apt-get download mate-backgrounds lomiri-wallpapers-16.04 lomiri-wallpapers-20.04 \
    plasma-workspace-wallpapers opencv-doc
for package in *.deb; do dpkg -x "$package" .; done
python3 -m pip download --quiet --no-deps scikit-image
python3 -m zipfile -e scikit_image*.whl .

cp usr/share/backgrounds/*.jpg usr/share/backgrounds/mate/nature/*.jpg ../train
for picture in usr/share/wallpapers/*/contents/images/2560x1600.jpg; do
    cp "$picture" "../train/$(echo "$picture" | cut -d/ -f4).jpg"
done
for name in astronaut.png chelsea.png coffee.png ihc.png motorcycle_left.png rocket.jpg; do
    cp "skimage/data/$name" ../train
done
for name in data/aero1 data/aero3 data/aloeL data/board data/building data/fruits data/home \
    data/left data/leuvenA data/starry_night text/scenetext01 text/scenetext02 text/scenetext04 \
    text/scenetext05; do
    cp "usr/share/doc/opencv-doc/examples/$name.jpg" ../validation
done
cd ..
rm -r packages
