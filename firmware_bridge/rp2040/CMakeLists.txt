cmake_minimum_required(VERSION 3.17)

set(PICO_BOARD pico)
set(PICO_NO_PICOTOOL 1) # it would be downloaded; uf2.py does the one thing needed of it
include(${PICO_SDK_PATH}/pico_sdk_init.cmake)
project(hissgear C CXX ASM)
pico_sdk_init()
find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(SOURCES main.c mains.c outbox.c protocol.c sampler.c strain.c stream.c usb_descriptors.c)
set_source_files_properties(${SOURCES} PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;-Werror")

function(add_firmware name)
    add_executable(${name} ${SOURCES} ${ARGN})
    target_include_directories(${name} PRIVATE .)
    target_link_libraries(${name}
        pico_stdlib pico_unique_id hardware_adc hardware_dma hardware_watchdog tinyusb_device)
    pico_enable_stdio_uart(${name} 0)
    # The boot ROM's versions are left out of both builds, so that what is tested is what is flashed.
    pico_set_float_implementation(${name} compiler)
    pico_set_double_implementation(${name} compiler)
    pico_set_mem_ops_implementation(${name} compiler)
    pico_set_bit_ops_implementation(${name} compiler)
    pico_add_bin_output(${name})
    add_custom_command(TARGET ${name} POST_BUILD
        COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/uf2.py ${name}.bin ${name}.uf2)
endfunction()

add_firmware(hissgear)

add_firmware(hissgear-emulated emulated/flash_id.c)
target_compile_definitions(hissgear-emulated PRIVATE PICO_RUNTIME_SKIP_INIT_BOOTROM_RESET=1)
target_link_options(hissgear-emulated PRIVATE LINKER:--wrap=flash_get_unique_id)
