# Sourced by scripts/run and scripts/test. Each need is probed for, so only what is missing is installed.

missing=()

have() { command -v "$1" >/dev/null 2>&1; }

have_library() {
    local known
    known=$(PATH="$PATH:/sbin:/usr/sbin" ldconfig -p 2>/dev/null) || true
    [[ $known == *"$1 ("* ]]
}

have_file() { compgen -G "$1" >/dev/null; }

# need PACKAGE PROBE...: notes the Debian package if the probe fails.
need() {
    local package=$1
    shift
    "$@" || missing+=("$package")
}

can_link_opencl() { have_library libOpenCL.so || { have cc && [[ $(cc -print-file-name=libOpenCL.so) == /* ]]; }; }

# A GPU's driver can be installed without its hardware, so PoCL is wanted whatever else is there.
have_pocl() { have_file '/etc/OpenCL/vendors/*pocl*.icd'; }

have_vulkan_driver() { have_file '/usr/share/vulkan/icd.d/*.json' || have_file '/etc/vulkan/icd.d/*.json'; }

note_missing_packages() {
    need build-essential have cc
    need ocl-icd-opencl-dev can_link_opencl
    need pocl-opencl-icd have_pocl
    need libvulkan1 have_library libvulkan.so.1
    need mesa-vulkan-drivers have_vulkan_driver
    need libxkbcommon-x11-0 have_library libxkbcommon-x11.so.0
    need libxcursor1 have_library libXcursor.so.1
    need libxi6 have_library libXi.so.6
    need libx11-xcb1 have_library libX11-xcb.so.1
}

apt_install() {
    local as_root=()
    if [[ $(id -u) != 0 ]]; then
        if ! have sudo; then
            echo "These packages are missing. As root, run: apt-get install $*" >&2
            exit 1
        fi
        as_root=(sudo)
    fi
    echo "Installing missing packages${as_root:+ with sudo}: $*" >&2
    # One unreachable third-party source fails the update, but need not fail the install.
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

set_up() {
    if ! have cargo && [[ -x $HOME/.cargo/bin/cargo ]]; then PATH="$HOME/.cargo/bin:$PATH"; fi
    if ! have cargo; then
        echo "Rust is missing. Install version 1.95 or later from https://rustup.rs" >&2
        exit 1
    fi
    case $(uname -s) in
    Linux) note_missing_packages ;;
    Darwin) echo "On macOS, Depthloom needs Xcode's command line tools: xcode-select --install" >&2 ;;
    *) echo "On Windows, Depthloom needs the MSVC build tools, a graphics driver, and OpenCL.lib from an OpenCL SDK." >&2 ;;
    esac
    [[ ${#missing[@]} -gt 0 ]] || return 0
    if have apt-get; then
        apt_install "${missing[@]}"
    else
        cat >&2 <<END
Install your system's equivalents of these Debian packages if the build or the viewer fails: ${missing[*]}
  Fedora: dnf install gcc ocl-icd-devel pocl vulkan-loader mesa-vulkan-drivers libxkbcommon-x11 libXcursor libXi libX11-xcb
  Arch:   pacman -S base-devel ocl-icd pocl vulkan-icd-loader vulkan-swrast libxkbcommon-x11 libxcursor libxi
END
    fi
}

# Whether this is a folder or a zip archive with Stray Scanner's video in it. A zip lists its files at its end.
has_colour_video() {
    if [[ -d $1 ]]; then
        have_file "$(printf %q "$1")/rgb.mp4" || have_file "$(printf %q "$1")/*/rgb.mp4" || have_file "$(printf %q "$1")/*/*/rgb.mp4"
    else
        [[ -f $1 && $1 == *.[zZ][iI][pP] ]] && grep -qaF rgb.mp4 < <(tail -c 64000000 -- "$1")
    fi
}

# Depth can be scanned without it, so a failure here stops nothing.
install_ffmpeg() {
    if have ffmpeg && have ffprobe; then return; fi
    if have apt-get && (apt_install ffmpeg); then return; fi
    echo "Colour video needs ffmpeg. Install it with your system's package manager, such as: brew install ffmpeg" >&2
}

# Only an Xtion, a Structure Sensor or a first Kinect needs it, so a failure here stops nothing.
install_openni() {
    if have_library libOpenNI2.so.0 || ! have apt-get; then return; fi
    (apt_install libopenni2-0) || true
}

# The tests open pages in Chromium and prints in PrusaSlicer, and run the kiosk under Xvfb. Node.js checks the pages' scripts.
install_readers() {
    local wanted=()
    have node || wanted+=(nodejs)
    have npm || wanted+=(npm)
    have chromium || wanted+=(chromium)
    have Xvfb || wanted+=(xvfb)
    have prusa-slicer || wanted+=(prusa-slicer)
    if [[ ${#wanted[@]} -gt 0 ]] && have apt-get; then (apt_install "${wanted[@]}") || true; fi
    have npm && (cd web && npm ci --no-audit --no-fund --ignore-scripts --loglevel=error)
}

# Asks a person at a Linux terminal, unless there are rules for a RealSense already.
offer_camera_rules() {
    local root=$1 answer
    [[ -t 0 && -d /etc/udev/rules.d && $(id -u) != 0 ]] && have sudo || return 0
    if grep -qs 0b07 /etc/udev/rules.d/*.rules /lib/udev/rules.d/*.rules; then return; fi
    read -r -p "Only root can open a camera until udev has rules for it. Install them with sudo? [y/N] " answer
    [[ $answer == [yY]* ]] || return 0
    sudo install -m 644 "$root/assets/60-depthloom.rules" /etc/udev/rules.d/
    sudo udevadm control --reload-rules && sudo udevadm trigger --subsystem-match=usb || true
}

# Where a librealsense from conda-forge is kept. Its version is the one that the Rust bindings were made for.
realsense_prefix=${XDG_DATA_HOME:-$HOME/.local/share}/depthloom/realsense
realsense_version=2.56.5

# An older SDK refuses the bindings, so it does not count.
have_realsense() {
    if [[ -f $realsense_prefix/lib/pkgconfig/realsense2.pc && ${PKG_CONFIG_PATH:-} != *"$realsense_prefix"* ]]; then
        export PKG_CONFIG_PATH=$realsense_prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
    fi
    have pkg-config && pkg-config --atleast-version="${realsense_version%.*}" realsense2
}

# Fails, with instructions, if it finds no way to install the SDK.
install_realsense() {
    if ! have pkg-config && have apt-get; then apt_install pkg-config; fi
    have_realsense && return
    if have apt-get && [[ $(apt-cache policy librealsense2-dev 2>/dev/null) == *"Candidate: "[0-9]* ]]; then
        apt_install librealsense2-dev
        have_realsense && return
    fi
    local tool
    for tool in micromamba mamba conda; do
        have "$tool" || continue
        echo "Installing librealsense $realsense_version from conda-forge into $realsense_prefix" >&2
        "$tool" create -y -q -p "$realsense_prefix" --override-channels -c conda-forge "librealsense=$realsense_version" >&2 &&
            have_realsense && return
    done
    cat >&2 <<END
A live camera needs librealsense and pkg-config, and no package of the SDK was found. Do one of these, then run this again:
  - Install micromamba or conda, and this script takes the SDK from conda-forge.
  - On macOS or Windows, follow docs/camera.md.
  - Build it (needs git, cmake, a C++ compiler, and the libusb-1.0 and libudev headers):
      git clone --depth 1 --branch v$realsense_version https://github.com/IntelRealSense/librealsense
      cmake -S librealsense -B librealsense/build -DCMAKE_BUILD_TYPE=Release -DBUILD_EXAMPLES=OFF
      cmake --build librealsense/build --parallel && sudo cmake --install librealsense/build && sudo ldconfig
END
    return 1
}
