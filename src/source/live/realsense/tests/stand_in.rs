//! Makes librealsense's file playback behave as its source says that a camera does with the libusb back end.
//!
//! The functions here have the names of the SDK's, so the bindings are linked to them. Each passes its call on to the
//! real one, unless a camera would answer otherwise.
#![expect(unsafe_code, reason = "it stands between the bindings and the C library")]
#![expect(
    clippy::undocumented_unsafe_blocks,
    reason = "each call is passed on with the arguments that it came with"
)]

use std::cell::Cell;
use std::ffi::{CString, c_char, c_int, c_void};
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::threads::locked;

type Handle = *mut c_void;
type ErrorOut = *mut Handle;

const NON_INTEL: c_int = 1;
const DEPTH_STREAM: c_int = 1;
const COLOUR_STREAM: c_int = 2;
const ACCELEROMETER_STREAM: c_int = 6;
const PRESET_OPTION: c_int = 12;
const DEPTH_UNIT_OPTION: c_int = 28;
const PRODUCT_LINE_INFO: c_int = 10;
const FIRST_FRAME_DELAY: Duration = Duration::from_secs(1);
const RESTART_TIME: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Camera {
    /// This plays over and over. With none, every call is passed on.
    pub file: Option<CString>,
    pub is_unplugged: bool,
    pub has_silent_colour: bool,
    pub has_forbidden_imu: bool,
    pub is_beside_a_webcam: bool,
    /// Warmth makes the colour camera's focal length 1% longer.
    pub is_warm: bool,
    pub starts: usize,
    /// The SDK has tried this often to restart it by itself, which nothing can stop.
    pub restarts: usize,
    has_preset: bool,
    wants_colour: bool,
    /// This is the address of the pipeline that is streaming, and when it started.
    streaming: Option<(usize, Instant)>,
}

pub fn camera() -> MutexGuard<'static, Camera> {
    static CAMERA: LazyLock<Mutex<Camera>> = LazyLock::new(Mutex::default);
    locked(&CAMERA)
}

impl Camera {
    pub fn playing(file: Option<CString>) -> Self {
        Self { file, ..Self::default() }
    }

    fn is_silent(&self) -> bool {
        let is_starting = self.streaming.is_some_and(|(_, started)| started.elapsed() < FIRST_FRAME_DELAY);
        is_starting || self.is_unplugged || (self.has_silent_colour && self.wants_colour)
    }
}

thread_local! {
    pub static IS_LIBRARY_OLD: Cell<bool> = const { Cell::new(false) };
    static HAS_LISTED_WEBCAM: Cell<bool> = const { Cell::new(false) };
    /// The bindings read each profile, clone it, and read the clone.
    static READS_CLONE: Cell<bool> = const { Cell::new(false) };
}

unsafe extern "C" {
    fn dlsym(library: Handle, name: *const c_char) -> Handle;
    fn rs2_create_error(
        what: *const c_char,
        name: *const c_char,
        arguments: *const c_char,
        kind: c_int,
    ) -> Handle;
    fn rs2_config_enable_device_from_file_repeat_option(
        config: Handle,
        file: *const c_char,
        repeats: c_int,
        error: ErrorOut,
    );
}

/// Defines a function of the SDK. Its body can call the SDK's own as `real`.
macro_rules! stand_in {
    ($real:ident; $(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) $(-> $result)? {
            unsafe {
                // This handle is RTLD_NEXT, which skips the program's own definition.
                let address = dlsym(usize::MAX as Handle, concat!(stringify!($name), "\0").as_ptr().cast());
                let $real = std::mem::transmute::<Handle, unsafe extern "C" fn($($type),*) $(-> $result)?>(address);
                $body
            }
        }
    )*};
}

stand_in! {
    real;

    fn rs2_create_context(version: c_int, error: ErrorOut) -> Handle {
        // To an older library, the program looks newer.
        real(if IS_LIBRARY_OLD.get() { 29_900 } else { version }, error)
    }

    fn rs2_query_devices_ex(context: Handle, mask: c_int, error: ErrorOut) -> Handle {
        HAS_LISTED_WEBCAM.set(camera().is_beside_a_webcam && mask & NON_INTEL != 0);
        real(context, mask, error)
    }

    fn rs2_get_stream_profile_data(
        profile: Handle, stream: Handle, format: *mut c_int, index: Handle, id: Handle, rate: Handle, error: ErrorOut
    ) {
        real(profile, stream, format, index, id, rate, error);
        if HAS_LISTED_WEBCAM.get() && READS_CLONE.replace(!READS_CLONE.get()) {
            // The bindings know no format of this number.
            *format = 99;
        }
    }

    fn rs2_create_device(list: Handle, index: c_int, error: ErrorOut) -> Handle {
        let camera = camera();
        if camera.streaming.is_some() || camera.is_unplugged {
            *error = rs2_create_error(c"failed to set power state".as_ptr(), c"".as_ptr(), c"".as_ptr(), 0);
            return std::ptr::null_mut();
        }
        real(list, index, error)
    }

    fn rs2_config_enable_device(config: Handle, serial: *const c_char, error: ErrorOut) {
        match &camera().file {
            Some(file) => rs2_config_enable_device_from_file_repeat_option(config, file.as_ptr(), 1, error),
            None => real(config, serial, error),
        }
    }

    fn rs2_config_enable_stream(
        config: Handle, stream: c_int, index: c_int, width: c_int, height: c_int, format: c_int, rate: c_int, error: ErrorOut
    ) {
        if stream == ACCELEROMETER_STREAM && camera().has_forbidden_imu {
            *error = rs2_create_error(c"Permission denied".as_ptr(), c"".as_ptr(), c"".as_ptr(), 0);
            return;
        }
        // Depth is asked for first.
        if [DEPTH_STREAM, COLOUR_STREAM].contains(&stream) {
            camera().wants_colour = stream == COLOUR_STREAM;
        }
        real(config, stream, index, width, height, format, rate, error)
    }

    fn rs2_pipeline_start_with_config(pipeline: Handle, config: Handle, error: ErrorOut) -> Handle {
        let profile = real(pipeline, config, error);
        let mut camera = camera();
        if camera.file.is_some() && !profile.is_null() {
            camera.streaming = Some((pipeline as usize, Instant::now()));
            camera.starts += 1;
        }
        profile
    }

    fn rs2_delete_pipeline(pipeline: Handle) {
        camera().streaming.take_if(|(own, _)| *own == pipeline as usize);
        real(pipeline)
    }

    fn rs2_pipeline_poll_for_frames(pipeline: Handle, set: Handle, error: ErrorOut) -> c_int {
        if camera().is_silent() { 0 } else { real(pipeline, set, error) }
    }

    fn rs2_pipeline_try_wait_for_frames(pipeline: Handle, set: Handle, timeout_ms: u32, error: ErrorOut) -> c_int {
        let deadline = Instant::now() + Duration::from_millis(timeout_ms.into());
        while camera().is_silent() {
            if Instant::now() > deadline {
                if camera().is_unplugged {
                    camera().restarts += 1;
                    std::thread::sleep(RESTART_TIME);
                }
                return 0;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        real(pipeline, set, timeout_ms, error)
    }

    fn rs2_device_hub_is_device_connected(hub: Handle, device: Handle, error: ErrorOut) -> c_int {
        if camera().is_unplugged { 0 } else { real(hub, device, error) }
    }

    fn rs2_supports_device_info(device: Handle, info: c_int, error: ErrorOut) -> c_int {
        if info == PRODUCT_LINE_INFO { 1 } else { real(device, info, error) }
    }

    fn rs2_get_device_info(device: Handle, info: c_int, error: ErrorOut) -> *const c_char {
        if info == PRODUCT_LINE_INFO { c"D400".as_ptr() } else { real(device, info, error) }
    }

    fn rs2_supports_option(sensor: Handle, option: c_int, error: ErrorOut) -> c_int {
        if option == PRESET_OPTION { 1 } else { real(sensor, option, error) }
    }

    fn rs2_is_option_read_only(sensor: Handle, option: c_int, error: ErrorOut) -> c_int {
        if option == PRESET_OPTION { 0 } else { real(sensor, option, error) }
    }

    fn rs2_set_option(sensor: Handle, option: c_int, value: f32, error: ErrorOut) {
        if option == PRESET_OPTION {
            camera().has_preset = true;
        } else {
            real(sensor, option, value, error);
        }
    }

    fn rs2_get_option(sensor: Handle, option: c_int, error: ErrorOut) -> f32 {
        if option == DEPTH_UNIT_OPTION && camera().has_preset { 0.001 } else { real(sensor, option, error) }
    }

    fn rs2_get_video_stream_intrinsics(profile: Handle, lens: *mut Lens, error: ErrorOut) {
        real(profile, lens, error);
        // Only the colour images are this wide.
        if camera().is_warm && (*error).is_null() && (*lens).size[0] == 80 {
            (*lens).fx *= 1.01;
        }
    }
}

/// This is the start of `rs2_intrinsics`.
#[repr(C)]
struct Lens {
    size: [c_int; 2],
    centre: [f32; 2],
    fx: f32,
}
