add_test(NAME structure
         COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/check.py ${PROJECT_SOURCE_DIR} ${MILLRACE_FOLDERS})
