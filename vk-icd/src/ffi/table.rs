//! The macro that makes entry points out of safe functions.

/// Makes a function that finds an entry point by the name of its type in `ash`.
///
/// A line is `PFN_vkName => function(arguments);`, with an argument for each of C's, in C's order:
/// - `name` is converted to the function's parameter, by [`super::convert::FromC`];
/// - `#name` is not passed;
/// - `name[length]` is an array, whose length is another argument.
///
/// `-> name` after them is C's last argument, through which it takes the function's result. If that is
/// a new object, `in (parent, allocator)` names the arguments that say where its memory comes from.
/// `Recorder.method(arguments)` records into the command buffer that is C's first argument.
///
/// Each runs inside the module's `in_float_mode`.
macro_rules! entry_points {
    ($visibility:vis fn $table:ident {
        $($name:ident => $($function:ident)::+ $(.$method:ident)? ($($arguments:tt)*) $(-> $place:ident $(in $home:tt)?)?;)*
    }) => {
        $visibility fn $table(name: &str) -> vk::PFN_vkVoidFunction {
            match name {
                $(stringify!($name) => entry_points!(
                    @split {$name [$($function)::+ $(.$method)?] $($place $($home)?)?} [] [] $($arguments)*
                ),)*
                _ => None,
            }
        }
    };

    // Sorts the arguments into C's parameters and the values that are passed.
    (@split $head:tt [$($c:ident)*] $passed:tt #$name:ident $(, $($rest:tt)*)?) => {
        entry_points!(@split $head [$($c)* $name] $passed $($($rest)*)?)
    };
    (@split $head:tt [$($c:ident)*] [$($passed:tt)*] $name:ident[$len:ident] $(, $($rest:tt)*)?) => {
        entry_points!(@split $head [$($c)* $name] [$($passed)* ($name, $len)] $($($rest)*)?)
    };
    (@split $head:tt [$($c:ident)*] [$($passed:tt)*] $name:ident $(, $($rest:tt)*)?) => {
        entry_points!(@split $head [$($c)* $name] [$($passed)* $name] $($($rest)*)?)
    };

    (@split {$name:ident [Recorder.$method:ident]} [$($c:ident)*] [$($passed:tt)*]) => {
        entry_points!(@wrap $name [commands $($c)*] {
            (*<&CommandBuffer>::from_c(commands).unlocked())
                .record(|recorder| recorder.$method($(FromC::from_c($passed)),*))
        })
    };
    (@split {$name:ident [$($function:tt)*]} [$($c:ident)*] [$($passed:tt)*]) => {
        entry_points!(@wrap $name [$($c)*] { ToC::to_c($($function)*($(FromC::from_c($passed)),*)) })
    };
    (@split {$name:ident [$($function:tt)*] $place:ident} [$($c:ident)*] [$($passed:tt)*]) => {
        entry_points!(@wrap $name [$($c)* $place] {
            Answer::answer(|| $($function)*($(FromC::from_c($passed)),*), $place)
        })
    };

    (@split {$name:ident [$($function:tt)*] $place:ident ($parent:tt, $allocator:ident)} [$($c:ident)*] [$($passed:tt)*]) => {
        entry_points!(@wrap $name [$($c)* $place] {
            let callbacks = Callbacks::from_c($allocator).or(Callbacks::from_c($parent));
            create(|| $($function)*($(FromC::from_c($passed)),*), callbacks, $place)
        })
    };

    // Only a function can have C's calling convention, and only a closure can leave its parameters'
    // types to be inferred from `ash`. So a generic function calls a closure.
    (@wrap $name:ident [$($c:ident)*] $body:block) => {{
        #[allow(non_camel_case_types)]
        fn wrap<Body: Fn($($c),*) -> Raw + Copy, Raw: Failure, $($c),*>(
            _signature: Option<unsafe extern "system" fn($($c),*) -> Raw>,
            _: Body,
        ) -> vk::PFN_vkVoidFunction {
            extern "system" fn entry<Body: Fn($($c),*) -> Raw + Copy, Raw: Failure, $($c),*>(
                $($c: $c),*
            ) -> Raw {
                const { assert!(size_of::<Body>() == 0) };
                // SAFETY: the closure is `Copy` and has no bytes, and `wrap` was given one.
                let body: Body = unsafe { std::mem::zeroed() };
                in_float_mode(|| {
                    catch_unwind(AssertUnwindSafe(|| body($($c),*))).unwrap_or(Raw::FAILURE)
                })
            }
            let entry = entry::<Body, Raw, $($c),*> as *const ();
            // SAFETY: the caller casts the pointer back to `_signature`'s type.
            unsafe { std::mem::transmute::<*const (), vk::PFN_vkVoidFunction>(entry) }
        }
        #[allow(unused_variables, unused_unsafe)]
        // SAFETY: Vulkan demands that the application's arguments are valid, and that
        // nothing else uses a command buffer while it records a command.
        let body = wrap(None::<vk::$name>, |$($c),*| unsafe { $body });
        body
    }};
}

pub(super) use entry_points;
